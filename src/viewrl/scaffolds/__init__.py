"""The examples that `viewrl new` copies, with the name `example_plugin` replaced. Nothing imports them here."""
