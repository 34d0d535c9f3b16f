"""Test an installed wheel."""
