package edit

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/git"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/workspace"
)

// Plan is how a workspace's files differ from those of a commit.
type Plan struct {
	transition
	ref string
}

// NewPlan compares the working tree with the commit that ref names. It reads only the files and the
// repository. A file in the working tree that does not load is an error.
func NewPlan(ctx context.Context, dir string, environ []string, ref string) (Plan, error) {
	repo, ok := git.Open(ctx, dir)
	if !ok {
		return Plan{}, message.Error("editing.planNeedsGit", "folder", dir)
	}
	committed, err := repo.FilesAt(ctx, ref, isLoaded)
	if err != nil {
		return Plan{}, err
	}
	origin, err := workspace.ReadOrigin(dir, environ)
	if err != nil {
		return Plan{}, err
	}
	after := workspace.Compile(origin, workspace.Past{})
	if len(after.Problems) > 0 {
		return Plan{}, message.Error("editing.planBroken", "problems", problemsError(after.Problems))
	}
	origin.Files = workspace.FilesOf(committed)
	before := workspace.Compile(origin, workspace.Past{})
	return Plan{newTransition(before, after, differences(before.Files, after.Files)), ref}, nil
}

// isLoaded reports whether a snapshot holds the file at a path.
func isLoaded(path string) bool {
	return patch.CheckPath(path) == nil && !holdsCases(path) && !slices.ContainsFunc(strings.Split(path, "/"), workspace.Litter)
}

// differences takes no note of line endings, which git may change at checkout.
func differences(before, after workspace.Files) (changes []patch.Change) {
	text := func(files workspace.Files, path string) *string {
		if file, exists := files[path]; exists {
			return new(strings.ReplaceAll(file.Text, "\r\n", "\n"))
		}
		return nil
	}
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if was, is := text(before, path), text(after, path); was == nil || is == nil || *was != *is {
			changes = append(changes, patch.Change{Path: path, Before: was, After: is})
		}
	}
	return changes
}

// Paths returns the files that differ.
func (p Plan) Paths() []string { return patch.Paths(p.changes) }

// Markdown describes the plan in a proposal's words. engine, unless nil, adds costs and a replay.
func (p Plan) Markdown(ctx context.Context, engine *jobs.Engine, now time.Time) (string, error) {
	ref := post.Inline(p.ref)
	if len(p.changes) == 0 {
		return p.after.Say(message.New("proposal.planEmpty", "ref", ref)), nil
	}
	found := findings{now: now}
	if engine != nil {
		var err error
		if found, err = p.consult(ctx, engine, ""); err != nil {
			return "", err
		}
	}
	parts := []message.Message{message.New("proposal.planTitle", "ref", ref), p.describe(found).whole()}
	// Whether a secret is set here says nothing of the machine where the bot runs.
	if names := p.newSecrets(); len(names) > 0 {
		parts = append(parts, message.New("proposal.planSecrets", "names", post.InlineList(names)))
	}
	for _, f := range p.families() {
		parts = append(parts, f.replayedPosts(found))
	}
	return p.before.Env.Redact(p.after.Say(paragraphs(parts...))), nil
}
