"""From a run into production: adopt, predict and export."""
