version: "2"

run:
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    rules:
      # Tests misspell keys on purpose.
      - { path: _test\.go$, linters: [misspell] }
      # These methods satisfy an interface that is only reached through kong.
      - { path: ^bot/cmd/vigil/, linters: [unparam], text: \.answer - result }

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # A pkg is a prefix, unless it ends in $.
    depguard:
      rules:
        engine-below-bot:
          files: ["${base-path}/jobs/**", "${base-path}/manifests/**", "${base-path}/prompts/**"]
          deny:
            - pkg: github.com/vigil/vigil/bot
              desc: imports run from bot to jobs; declare an interface where it is needed
        parts-below-engine:
          files: ["${base-path}/jobs/*/**", "!$test"]
          deny:
            - pkg: github.com/vigil/vigil/jobs$
              desc: the engine imports its parts, never the other way
        # The levels under jobs/internal, from the lowest: plumbing/, formats/, the language of manifests, and work/.
        # The language's packages stand at the top, since released names have their types, and so their paths.
        plumbing-level:
          files: ["${base-path}/jobs/internal/plumbing/**"]
          deny:
            - { pkg: github.com/vigil/vigil/jobs/internal/formats/, desc: &level "a level imports only those below it: plumbing, then formats, then the language, then work" }
        below-language:
          files: ["${base-path}/jobs/internal/{plumbing,formats}/**"]
          deny:
            - { pkg: github.com/vigil/vigil/jobs/internal/cond, desc: *level }
            - { pkg: github.com/vigil/vigil/jobs/internal/mcp, desc: *level }
            - { pkg: github.com/vigil/vigil/jobs/internal/schedule, desc: *level }
            - { pkg: github.com/vigil/vigil/jobs/internal/scope, desc: *level }
            - { pkg: github.com/vigil/vigil/jobs/internal/source, desc: *level }
        below-work:
          files: ["${base-path}/jobs/internal/**", "!${base-path}/jobs/internal/work/**"]
          deny:
            - { pkg: github.com/vigil/vigil/jobs/internal/work/, desc: *level }
        fakes:
          files: ["$all", "!$test", "!${base-path}/bot/internal/cmd/bench/**", "!${base-path}/bot/internal/rig/**"]
          deny:
            - { pkg: github.com/vigil/vigil/jobs/llmtest, desc: &fake "fakes are for tests, the rig and the benchmark" }
            - { pkg: github.com/vigil/vigil/jobs/mailtest, desc: *fake }
            - { pkg: github.com/vigil/vigil/jobs/store/storetest, desc: *fake }
            - { pkg: github.com/vigil/vigil/bot/internal/slack/slacktest, desc: *fake }
            - { pkg: github.com/vigil/vigil/bot/internal/rig, desc: *fake }
        slack:
          files: ["$all", "!${base-path}/bot/internal/slack/**"]
          deny:
            - pkg: github.com/slack-go/
              desc: go through bot/internal/slack
        openai:
          files: ["$all", "!${base-path}/jobs/internal/plumbing/provider/**"]
          deny:
            - pkg: github.com/openai/
              desc: go through jobs/internal/plumbing/provider
        river:
          # The store only makes River's tables.
          files: ["$all", "!${base-path}/jobs/internal/work/remote/**", "!${base-path}/jobs/store/postgres.go"]
          deny:
            - pkg: github.com/riverqueue/
              desc: go through jobs/internal/work/remote
