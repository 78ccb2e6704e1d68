"""The texts to assess, cut into units that can be cited."""
