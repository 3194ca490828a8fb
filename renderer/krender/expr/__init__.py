"""The typed expression tree, and CEL: printed, parsed, checked and evaluated."""
