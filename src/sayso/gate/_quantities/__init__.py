"""Read numbers with what they mean: their scale, currency and unit, and the row, column or words that label them."""
