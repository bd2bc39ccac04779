"""From a team's own table to a project, and the commands that keep its cases."""
