"""The spoke-runtime command."""
