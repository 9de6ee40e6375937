"""A strict Slack workspace on loopback, which the real SDK reaches through its base URL.

Where Slack's behaviour is undocumented, the simulator takes the reading that is worse for a bot.
"""
