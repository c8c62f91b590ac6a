"""Adams, White and Araujo (2021), figure by figure."""
