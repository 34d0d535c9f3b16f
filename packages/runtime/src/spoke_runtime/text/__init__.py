"""Turns text and chats into ids, and ids into text."""
