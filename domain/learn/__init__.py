"""Find the advice that wins: the candidates for a playbook, and the search among them."""
