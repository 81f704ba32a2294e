"""Why a match, or a whole study, went as it did: as data, and in short text."""

from .match import Finding as Finding
from .match import Review as Review
