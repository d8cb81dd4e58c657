"""Parameters, validation and fitted attributes. The mathematics lives below."""
