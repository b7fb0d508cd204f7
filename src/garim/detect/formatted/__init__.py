"""Values with a form of their own: numbers, codes, e-mail addresses, birthdates and secrets."""
