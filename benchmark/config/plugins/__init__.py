"""Users' own components: finding them, and offering them to Hydra beside the built-in ones."""
