"""Unused. It goes with `Site.lists`."""


class RecentLists:
    pass
