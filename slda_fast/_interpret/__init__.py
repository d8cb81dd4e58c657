"""What a fitted model means: its topics' words, their effects and each prediction's reasons."""
