# A Slack app for okaygate, in Socket Mode. See slack.md.
display_information:
  name: okaygate
  description: Approve or reject what your support agent asks to do.
features:
  bot_user:
    display_name: okaygate
    always_online: false
oauth_config:
  scopes:
    bot:
      - chat:write
settings:
  interactivity:
    is_enabled: true
    # To have Slack call your server, set this, and turn socket_mode_enabled off.
    # request_url: https://support.example/slack/interactions
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
