"""The vocabulary of the themes: words that can name a subject, with their forms merged."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from slda_fast._kernels.tokenizer import Words
from slda_fast._text.characters import fold
from slda_fast._text.languages import tone_words
from slda_fast._text.learnable import learnable
from slda_fast._text.mix import tag_of, untagged, with_tag
from slda_fast._text.tokens import Kind, Tokens, split_pairs
from slda_fast._text.vectorizer import Vectorizer
from slda_fast._text.vocabulary import Tally, whole_words
from slda_fast._text.word_forms import stems_of
from slda_fast._themes.codes import STANCES
from slda_fast._themes.terms import ANY_ENDING, ContentTerms, MergedVocabulary

HANDLE = re.compile(r"@(?<!\w@)(\w+)")
# Several spellings merge into a term, so this many are read for each term of max_features.
_FORMS_PER_TERM = 3
_CONTENT_KINDS = (Kind.WORD, Kind.CHARACTER, Kind.RUN)
# A word is shown in a phrase that holds at least this share of its tokens, and this many.
_LEAST_PHRASE_SHARE, _LEAST_PHRASE_TOKENS = 0.3, 4


class NoContentWordsError(ValueError):
    """No content word is common enough to count."""


class ContentVectorizer(ContentTerms, Vectorizer):
    """Counts content words. Its tokens include punctuation, which only the wording uses.

    Each language of a mix has its own columns. Their terms and spellings carry its tag.
    """

    vocabulary: Any
    forms: Mapping[str, int] = {}  # the column of each spelling of the vocabulary's terms

    def __sklearn_clone__(self) -> ContentVectorizer:
        """A clone keeps the vocabulary, which is a parameter, so it needs the forms too."""
        clone = super().__sklearn_clone__()
        clone.forms = self.forms
        return clone

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each token's term, or its own spelling if it has none, with its start and end."""
        return [
            (self.vocabulary[self.forms[word]] if word in self.forms else word, start, end)
            for word, start, end in super().spans(text)
        ]

    def learn_terms(self, tokens: Tokens, strings: Iterable[str]) -> None:
        """Choose the vocabulary from some texts and their tokens."""
        self._start()
        kept, handles = self._stop_list.without_phrases(learnable(tokens)), _count_handles(strings)
        if self.mix is None:
            groups = self._groups(self._tally(kept), len(tokens), tokens, self.language, handles)
        else:
            if not self.mix.has_learnt:
                limits = self._is_counted(tokens.words), self._least_texts(len(tokens))
                self.mix = self.mix.learnt(tokens, *limits)
            groups, languages = {}, self.mix.of_tokens(tokens)
            kept, of_texts = (
                self.mix.without_stops(kept, languages, True),
                self.mix.of_texts(tokens),
            )
            for k, (code, tag) in enumerate(zip(self.mix.shares, self.mix.tags, strict=True)):
                tally = self._tally(
                    replace(kept, numbers=np.where(languages == k, kept.numbers, -1))
                )
                sample = tokens[of_texts == k]
                for term, forms in self._groups(tally, len(sample), sample, code, handles).items():
                    groups[with_tag(term, tag)] = [with_tag(form, tag) for form in forms]
        self._take_groups(groups, len(tokens))

    @property
    def codes(self) -> list[str]:
        """Each language's."""
        return list(self.language_shares)

    @property
    def tags(self) -> list[str]:
        """Each language's."""
        return self.mix.tags if self.mix else [""]

    @property
    def languages(self) -> np.ndarray:
        """The number of each column's language."""
        if self.mix is None:
            return np.zeros(len(self.vocabulary), np.intp)
        return np.array([*map(self.mix.tags.index, map(self.tag_of, self.vocabulary))])

    def languages_meant(self, word: str) -> list[str]:
        """Those in which to look for a user's word. Car is not meant as the French for "because",
        but a stop word of the first language is meant as such, unless another has it as a term."""
        if self.mix is None:
            return [self.language]
        lists = zip(self.mix.shares, self.mix.stop_words, strict=True)
        codes = [code for code, stop_words in lists if word not in stop_words]
        is_term = any(word + tag in self.forms for tag in self.tags[1:]) and word not in self.forms
        return codes if self.language in codes or is_term else [self.language]

    def tag_of(self, term: str) -> str:
        return tag if self.mix and (tag := tag_of(term)) and tag in self.mix.tags else ""

    def stems(self, terms: Sequence[str]) -> list[str]:
        """`stems_of` each term in its own language. No two languages share a stem."""
        if self.mix is None:
            return stems_of(terms, self.language)
        stems, tags = (
            np.array(untagged(terms), object),
            np.array([*map(self.tag_of, terms)], object),
        )
        for code, tag in zip(self.mix.shares, self.mix.tags, strict=True):
            stems[tags == tag] = [stem + tag for stem in stems_of(stems[tags == tag], code)]
        return stems.tolist()

    def tones(self) -> np.ndarray:
        """For each term, the stance that it has if it says only how good something is, or 0."""
        listed = {
            word + tag: stance
            for side, stance in STANCES.items()
            for code, tag in zip(self.codes, self.tags, strict=True)
            for word in sorted(tone_words(code, side))
        }
        stems, n_terms = self.stems([*self.vocabulary, *listed]), len(self.vocabulary)
        by_stem = dict(zip(stems[n_terms:], listed.values(), strict=True))
        return np.array([by_stem.get(stem, 0) for stem in stems[:n_terms]])

    def drop_terms(self, is_dropped: np.ndarray) -> None:
        """Take these columns out of the vocabulary. The later ones move down."""
        columns = (np.cumsum(~is_dropped) - 1).tolist()
        self.vocabulary = self.vocabulary[~is_dropped]
        self.forms = {form: columns[k] for form, k in self.forms.items() if not is_dropped[k]}
        self._start()

    def add_terms(self, terms: Iterable[tuple[str, list[str]]]) -> None:
        """Count these terms, each given with its spellings.

        A new spelling joins the column of another of its term's spellings, or of the term itself.
        If there is none, the term gets a new column at the end.
        """
        forms, columns = dict(self.forms), {t: k for k, t in enumerate(self.vocabulary)}
        for term, spellings in terms:
            known = [forms[form] for form in spellings if form in forms]
            column = known[0] if known else columns.setdefault(term, len(columns))
            forms.update({form: forms.get(form, column) for form in spellings})
        self.vocabulary, self.forms = np.array(list(columns), dtype=object), forms
        self._start()

    def split_terms(self, groups: Iterable[Iterable[str]]) -> None:
        """Part the columns, so that each group of spellings shares none with any other spelling.

        A column keeps the spelling that names it. The new columns go last.
        """
        groups_of: dict[str, frozenset[int]] = defaultdict(frozenset)
        for number, group in enumerate(groups):
            for form in group:
                groups_of[form] |= {number}
        forms, columns = dict(self.forms), {t: k for k, t in enumerate(self.vocabulary)}
        for (term, column), own in zip([*columns.items()], self.forms_of_columns(), strict=True):
            parts = {groups_of[term if term in own else own[0]]: column}
            for form in own:
                if groups_of[form] not in parts:
                    name = form.replace(ANY_ENDING, "*")
                    name = f'"{name}"' if name in columns else name
                    parts[groups_of[form]] = columns.setdefault(name, len(columns))
                forms[form] = parts[groups_of[form]]
        self.vocabulary, self.forms = np.array(list(columns), dtype=object), forms
        self._start()

    def forms_of_columns(self) -> list[list[str]]:
        spellings: list[list[str]] = [[] for _ in self.vocabulary]
        for form, column in self.forms.items():
            spellings[column].append(form)
        return spellings

    def phrases(self, tokens: Tokens) -> list[tuple[int, int, str]]:
        """For each word that often comes in one phrase: its column, its partner's and the text."""
        terms, kept = self._terms, self._kept(learnable(tokens))
        of_words = terms.forms.find(kept.words)
        of_words[kept.words.kinds() != Kind.WORD] = -1
        forms = kept.renumbered(of_words, len(terms.forms))
        keys, frequencies = forms.find_pairs(_LEAST_PHRASE_TOKENS)
        sizes = forms.renumbered(terms.column_of_form[:-1], len(terms)).frequencies().tokens
        order = np.argsort(-frequencies.tokens, kind="stable")
        order = order[frequencies.texts[order] >= self.least_sharing]
        pairs = np.column_stack(split_pairs(keys[order]))
        columns = terms.column_of_form[pairs]
        is_usual = frequencies.tokens[order, None] >= _LEAST_PHRASE_SHARE * sizes[columns]
        found: dict[int, tuple[int, int, str]] = {}
        for pair, side in np.argwhere(is_usual & (columns[:, :1] != columns[:, 1:])).tolist():
            column, partner = int(columns[pair, side]), int(columns[pair, 1 - side])
            text = " ".join(self.shown(terms.forms.tolist(pairs[pair])))
            found.setdefault(column, (column, partner, text))
        return list(found.values())

    @cached_property
    def _terms(self) -> MergedVocabulary:
        if self.vocabulary is None or not self.forms:
            raise NotFittedError("The vectoriser has no vocabulary yet.")
        return MergedVocabulary(self.vocabulary, self.forms)

    def _is_counted(self, words: Words) -> np.ndarray:
        return super()._is_counted(words) & np.isin(words.kinds(), _CONTENT_KINDS)

    def _choose(self, tally: Tally, n_texts: int, sample: Tokens) -> None:
        self._take_groups(self._groups(tally, n_texts, sample, self.language, {}), n_texts)

    def _groups(
        self, tally: Tally, n_texts: int, sample: Tokens, language: str, handles: dict[str, int]
    ) -> dict[str, list[str]]:
        """One language's terms in alphabetical order, each with its spellings."""
        most_forms = self.max_features and _FORMS_PER_TERM * self.max_features
        spellings = tally.commonest(self.least_sharing, most_forms)
        n_with, n_tokens = tally.counts[:, tally.terms.find(spellings)]
        forms = spellings.tolist()
        shown = whole_words(spellings, sample, self.least_sharing) or forms
        is_character = spellings.kinds() == Kind.CHARACTER
        # The commonest spelling comes first, and names its term.
        groups: dict[str, list[int]] = {}
        stems, uses = stems_of(shown, language), n_tokens.tolist()
        for i in np.argsort(-n_tokens, kind="stable").tolist():
            # A character that is mostly part of a longer word is counted through that word's runs.
            is_word = shown[i] == forms[i] if is_character[i] else len(shown[i]) > 1
            if is_word and 2 * handles.get(forms[i], 0) <= uses[i]:
                groups.setdefault(stems[i], []).append(i)

        least_texts, texts = self._least_texts(n_texts), n_with.tolist()
        sizes = {stem: sum(texts[i] for i in members) for stem, members in groups.items()}
        ranked = sorted((s for s in sizes if sizes[s] >= least_texts), key=lambda s: -sizes[s])
        chosen = sorted((shown[groups[stem][0]], stem) for stem in ranked[: self.max_features])
        return {term: [forms[i] for i in groups[stem]] for term, stem in chosen}

    def _take_groups(self, groups: dict[str, list[str]], n_texts: int) -> None:
        if not groups:
            least_texts = self._least_texts(n_texts)
            rare = f", or words that fewer than {least_texts} texts share, which min_df=1 keeps"
            raise NoContentWordsError(
                "The texts have no words to find themes in: each is empty, or has only stop words "
                f"and numbers{rare * (least_texts > 1)}."
            )
        self.vocabulary = np.array(list(groups), dtype=object)
        self.forms = {form: k for k, forms in enumerate(groups.values()) for form in forms}


def _count_handles(strings: Iterable[str]) -> dict[str, int]:
    """How often each word follows an @. Such a name says who is addressed, not what about."""
    found = Counter(HANDLE.findall(" ".join(text for text in strings if "@" in text)))
    counts: Counter[str] = Counter()
    for name, count in found.items():
        counts[fold(name)] += count
    return counts
