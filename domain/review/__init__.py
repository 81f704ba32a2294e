"""Why a match, or a whole study, went as it did: as data, and in short text."""
