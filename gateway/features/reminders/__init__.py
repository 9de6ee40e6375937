"""Reminders under a card that no one has answered, and quiet hours.

`service` queues a reminder when its time comes, and `jobs` sends it.
"""
