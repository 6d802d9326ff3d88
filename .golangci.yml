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
        libraries-below-internal:
          # jobtest is the one library that drives the engine's runs.
          files: ["${base-path}/jobs/*/**", "!${base-path}/jobs/internal/**", "!${base-path}/jobs/jobtest/**"]
          deny:
            - pkg: github.com/vigil/vigil/jobs/internal/
              desc: the running engine imports the types and libraries, never the other way
        plumbing-below-manifests:
          files: ["${base-path}/jobs/{browser,fault,git,limit,llm,mcp,message,post,proc,record,search,secret,store,text,web}/**", "${base-path}/jobs/source/*/**"]
          deny:
            - { pkg: github.com/vigil/vigil/jobs/manifest, desc: &plumbing "plumbing and formats know nothing of manifests" }
            - { pkg: github.com/vigil/vigil/jobs/source$, desc: *plumbing }
            - { pkg: github.com/vigil/vigil/jobs/workspace, desc: *plumbing }
        fakes:
          files: ["$all", "!$test", "!${base-path}/bot/internal/dev/**"]
          deny:
            - { pkg: github.com/vigil/vigil/jobs/llmtest, desc: &fake "fakes are for tests, the rig and the benchmark" }
            - { pkg: github.com/vigil/vigil/jobs/assert, desc: *fake }
            - { pkg: github.com/vigil/vigil/jobs/mailtest, desc: *fake }
            - { pkg: github.com/vigil/vigil/jobs/store/storetest, desc: *fake }
            - { pkg: github.com/vigil/vigil/bot/internal/dev/slacktest, desc: *fake }
            - { pkg: github.com/vigil/vigil/bot/internal/dev/rig, desc: *fake }
        slack:
          files: ["$all", "!${base-path}/bot/internal/slack/**", "!${base-path}/bot/internal/dev/slacktest/**"]
          deny:
            - pkg: github.com/slack-go/
              desc: go through bot/internal/slack
        openai:
          files: ["$all", "!${base-path}/jobs/llm/openai/**"]
          deny:
            - pkg: github.com/openai/
              desc: go through jobs/llm/openai
        river:
          # The store only makes River's tables.
          files: ["$all", "!${base-path}/jobs/internal/worker/**", "!${base-path}/jobs/store/postgres.go"]
          deny:
            - pkg: github.com/riverqueue/
              desc: go through jobs/internal/worker
