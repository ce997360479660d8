"""The files of annotation tools and of the libraries that train on them."""
