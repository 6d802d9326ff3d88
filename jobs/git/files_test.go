package git

import (
	"strings"
	"testing"
)

func TestFilesAtReadsACommitAndNotTheWorkingTree(t *testing.T) {
	f := repository(t)
	f.sh(`mkdir -p bot/jobs && cd bot && printf 'one\n\n' > 'jobs/早 報.txt' && : > jobs/empty.txt && echo no > jobs/other.bin
		echo shared > ../shared.txt && ln -s ../../shared.txt jobs/link.txt && ln -s nowhere jobs/lost.txt
		git add .. && git -c user.name=T -c user.email=t@example.com commit -qm Files && echo later > jobs/empty.txt`)
	repo := f.in("bot").open()
	isText := func(path string) bool { return strings.HasSuffix(path, ".txt") }
	files, err := repo.FilesAt(t.Context(), "HEAD", isText)
	equal(t, err, nil)
	equal(t, files, map[string]string{"jobs/早 報.txt": "one\n\n", "jobs/empty.txt": "", "jobs/link.txt": "shared\n"})

	for _, ref := range []string{"nope", "--all", "HEAD:bot", ""} {
		_, err := repo.FilesAt(t.Context(), ref, isText)
		_ = wantFault(t, err, "git knows no commit named "+quote(ref), false)
	}
}
