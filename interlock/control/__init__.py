"""What only the operator controls: the key folder, modes, keys, approvals, and the anchors that expose tampering."""
