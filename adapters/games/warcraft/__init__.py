"""Warcraft III: what a coach is shown, and how a bot on the OpenWar3 API takes its advice."""
