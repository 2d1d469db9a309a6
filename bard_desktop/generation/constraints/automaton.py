"""The `Constraint` interface, and the product automaton of several constraints.

A constraint is a small automaton over lexicon symbols that is independent of the search and of other constraints. The
product has only transitions from which an accepting state is reachable, so no beam enters a dead state.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bard_desktop.generation.lexicon import ALL_SYMBOLS, Lexicon, SymbolSet

ProductState = tuple[Hashable, ...]


class Transition(NamedTuple):
    """A transition of one constraint to `state`, on any of `symbols`."""

    symbols: SymbolSet
    state: Hashable
    gain: np.ndarray | None = None
    """The score added for taking this transition, indexed by symbol."""


class Constraint:
    """A nondeterministic automaton with hashable states. The base class has one state and accepts every line.

    Generated symbols follow `get_transitions`. Literal text, which the user supplied and which need not be in the
    lexicon, follows `consume_literal`.
    """

    name = ""
    """The noun phrase for error messages, such as "the template". Empty if the user cannot relax the constraint."""
    initial_state: Hashable = 0
    reads_punctuation = False
    """If false, every punctuation mark is allowed and leaves the state unchanged."""

    def get_transitions(self, state: Any) -> Iterable[Transition]:
        yield Transition(ALL_SYMBOLS, state)

    def is_accepting(self, state: Any) -> bool:
        """Return whether the line may end in `state`."""
        return True

    def get_next_literal(self, state: Any) -> str | None:
        """Return the literal text that this constraint can insert in `state`, if any."""
        return None

    def consume_literal(self, state: Any, text: str) -> Iterable[tuple[Hashable, float]]:
        """Return each (next state, score) for the literal `text` in `state`. An empty result rejects `text`."""
        yield state, 0.0

    def bound_literal_states(self, state: Any, text: str) -> Iterable[Hashable]:
        """Return a superset of the next states of `consume_literal`. Override it if that method is slow."""
        return (next_state for next_state, _ in self.consume_literal(state, text))


class ProductTransition(NamedTuple):
    """A transition of all constraints to `state`, on any of `symbols`."""

    symbols: SymbolSet
    state: ProductState
    gains: tuple[np.ndarray, ...]


_PartialTransition = tuple[SymbolSet, ProductState, tuple[np.ndarray, ...]]
"""The fields of a `ProductTransition`, for the last few constraints."""


class LiteralTransition(NamedTuple):
    """A transition of all constraints to `state`, on the literal `text`."""

    text: str
    state: ProductState
    gain: float


class ProductAutomaton:
    """The lazily built intersection of `constraints`."""

    def __init__(self, constraints: Sequence[Constraint], lexicon: Lexicon) -> None:
        self.constraints, self._lexicon = constraints, lexicon
        self.initial_state: ProductState = tuple(constraint.initial_state for constraint in constraints)
        self._component_transitions: dict[tuple[int, Hashable], list[Transition]] = {}
        self._restrictions: dict[tuple[ProductState, SymbolSet], list[_PartialTransition]] = {}
        self._symbol_outcomes: dict[tuple[ProductState, int], list[tuple[ProductState, float]]] = {}
        self._acceptance: dict[ProductState, bool] = {}
        self._viability: dict[ProductState, bool] = {}
        self._transitions: dict[ProductState, list[ProductTransition]] = {}
        self._literal_transitions: dict[ProductState, list[LiteralTransition]] = {}

    def is_accepting(self, state: ProductState) -> bool:
        if (is_accepting := self._acceptance.get(state)) is None:
            components = zip(self.constraints, state, strict=True)
            is_accepting = all(constraint.is_accepting(component) for constraint, component in components)
            self._acceptance[state] = is_accepting
        return is_accepting

    def is_final(self, state: ProductState) -> bool:
        """Return whether the line must end in `state`."""
        return self.is_accepting(state) and not (self.get_transitions(state) or self.get_literal_transitions(state))

    def is_satisfiable(self) -> bool:
        """Return whether at least one line satisfies all constraints."""
        return self.is_viable(self.initial_state)

    def is_viable(self, state: ProductState) -> bool:
        """Return whether an accepting state is reachable from `state`."""
        if (is_viable := self._viability.get(state)) is None:
            # Every word consumes syllables, so a path that returns to `state` makes no progress.
            self._viability[state] = False
            is_viable = self._viability[state] = (
                self.is_accepting(state)
                or any(self.is_viable(literal.state) for literal in self._iterate_literal_transitions(state))
                or any(self.is_viable(next_state) for _, next_state, _ in self._intersect_transitions(state))
            )
        return is_viable

    def get_transitions(self, state: ProductState) -> list[ProductTransition]:
        """Return the symbol transitions from `state` to viable states."""
        if (transitions := self._transitions.get(state)) is None:
            transitions = self._transitions[state] = [
                ProductTransition(*fields) for fields in self._intersect_transitions(state) if self.is_viable(fields[1])
            ]
        return transitions

    def follow_symbol(self, state: ProductState, symbol: int) -> list[tuple[ProductState, float]]:
        """Return the next state and the total score of each of `get_transitions(state)` that allows `symbol`."""
        if (outcomes := self._symbol_outcomes.get((state, symbol))) is None:
            symbol_bit = 1 << symbol
            outcomes = self._symbol_outcomes[state, symbol] = [
                (next_state, sum([gains.item(symbol) for gains in gain_arrays]))
                for symbols, next_state, gain_arrays in self.get_transitions(state)
                if symbols & symbol_bit
            ]
        return outcomes

    def get_literal_transitions(self, state: ProductState) -> list[LiteralTransition]:
        """Return the literal transitions from `state` to viable states."""
        if (literals := self._literal_transitions.get(state)) is None:
            literals = self._literal_transitions[state] = [
                literal for literal in self._iterate_literal_transitions(state) if self.is_viable(literal.state)
            ]
        return literals

    def _get_component_transitions(self, index: int, component: Hashable) -> list[Transition]:
        if (index, component) not in self._component_transitions:
            constraint, lexicon = self.constraints[index], self._lexicon
            transitions = list(constraint.get_transitions(component))
            if not constraint.reads_punctuation:
                transitions = [Transition(symbols & lexicon.words, state, gain) for symbols, state, gain in transitions]
                transitions.append(Transition(lexicon.punctuation, component))
            self._component_transitions[index, component] = transitions
        return self._component_transitions[index, component]

    def _intersect_transitions(self, components: ProductState) -> Iterator[_PartialTransition]:
        """Yield the joint transitions of the last `len(components)` constraints, whose states are `components`."""
        if not components:
            yield self._lexicon.words | self._lexicon.punctuation, (), ()
            return
        index, later_components = len(self.constraints) - len(components), components[1:]
        for allowed, component, gain in self._get_component_transitions(index, components[0]):
            for symbols, next_components, gains in self._restrict_transitions(later_components, allowed):
                yield symbols, (component, *next_components), gains if gain is None else (gain, *gains)

    def _restrict_transitions(self, components: ProductState, allowed: SymbolSet) -> list[_PartialTransition]:
        """Return `_intersect_transitions(components)` restricted to `allowed`. Many product states share a result."""
        if (transitions := self._restrictions.get((components, allowed))) is None:
            transitions = self._restrictions[components, allowed] = [
                (intersection, next_components, gains)
                for symbols, next_components, gains in self._intersect_transitions(components)
                if (intersection := symbols & allowed)
            ]
        return transitions

    def _iterate_literal_transitions(self, state: ProductState) -> Iterable[LiteralTransition]:
        components = list(zip(self.constraints, state, strict=True))
        for source, source_state in components:
            if text := source.get_next_literal(source_state):
                bounds = (constraint.bound_literal_states(component, text) for constraint, component in components)
                if not any(map(self.is_viable, product(*bounds))):
                    continue
                outcomes = (constraint.consume_literal(component, text) for constraint, component in components)
                for outcome in product(*outcomes):
                    next_state = tuple(component for component, _ in outcome)
                    yield LiteralTransition(text, next_state, sum(gain for _, gain in outcome))
