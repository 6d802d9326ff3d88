# Creates the Slack app: https://api.slack.com/apps > Create New App > From a manifest.
display_information:
  name: Vigil
  description: Keeps watch for you, and speaks only when it matters.
  background_color: "#1b2a41"
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Vigil
    always_online: false
  slash_commands:
    - command: /vigil
      description: See, run and pause jobs
      usage_hint: list | why JOB | run JOB | usage | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read # hear a mention
      - channels:history # hear replies under a post; read a channel; find a post whose answer was lost
      - channels:read # turn a channel's name into its id
      - chat:write # post
      - commands # /vigil
      - files:read # optional: read the images and files that people send
      - groups:history # as channels:history, in private channels
      - groups:read # as channels:read, in private channels
      - im:history # hear DMs, and fetch those that were missed
      - im:write # open a DM
      - reactions:write # show that an answer is on its way
      - users:read # name people; learn the owner's language and time zone
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.channels
      - message.groups
      - message.im
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
