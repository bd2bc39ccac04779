"""The record of a project's runs, in `.akapen/`. Everything that shows a result reads only this."""
