"""A training example whose token sequences branch from shared prefixes, so that each prefix is processed once."""

import numpy as np

from bard_desktop.training.examples import UNSCORED


class ExampleTree:
    """A token attends only to its ancestors. A node is the index of a token, or None for the root."""

    def __init__(self, encode):
        self._encode = encode
        self.tokens, self.parents = [], []
        self.kinds = []
        """For each token, the kind of target to which it belongs, or None if it is not scored."""

    def append_text(self, node, text, kind=None):
        """Append `text` after `node`, and return its last node. It is scored if `kind` is given."""
        for token in self._encode(text):
            self.tokens.append(token)
            self.parents.append(node)
            self.kinds.append(kind)
            node = len(self.tokens) - 1
        return node

    def build_example(self):
        """Return the keyword arguments of a transformers model."""
        mask = np.eye(len(self.tokens), dtype=bool)
        for index, parent in enumerate(self.parents):
            if parent is not None:
                mask[index] |= mask[parent]
        scored = [index for index, kind in enumerate(self.kinds) if kind]
        return {
            "input_ids": self.tokens,
            "labels": [token if kind else UNSCORED for token, kind in zip(self.tokens, self.kinds, strict=True)],
            "position_ids": (mask.sum(1) - 1).tolist(),
            "attention_mask": mask[None],
            # A token is predicted from its parent, so logits are computed only for the parents of scored tokens.
            "logits_to_keep": [self.parents[index] for index in scored],
            "shift_labels": [self.tokens[index] for index in scored],
        }
