"""What every layer uses: safe text, quantities, messages and threads."""
