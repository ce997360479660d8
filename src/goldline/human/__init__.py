"""Human evaluation: agreement between annotators, ratings, and campaigns that collect ratings."""
