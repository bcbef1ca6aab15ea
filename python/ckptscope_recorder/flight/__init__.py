"""The flight recorder: watches a whole run, and records the step that goes wrong."""
