"""The check of facts that an advisor makes."""

from .contract import check_facts

__all__ = ["check_facts"]
