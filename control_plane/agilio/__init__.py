"""Runs Weir on an Agilio card, through the commands of its SDK. None of it has met either."""
