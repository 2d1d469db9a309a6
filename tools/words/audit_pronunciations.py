"""List the vocabulary words whose pronunciation disagrees with espeak-ng or with the word's own lemma.

The output is for review: real errors are corrected in resources/ear/corrections.txt.
"""

from bard_desktop.prosody.pronunciation.g2p import predict_phones
from bard_desktop.prosody.pronunciation.phones import Phones, extract_stress
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.words.vocabulary import load_vocabulary

# Vowels that differ between transcription conventions, and not between speakers.
_MERGED_VOWELS = {"AO": "AA"}
_MERGED_VOWELS_BEFORE_R = {"IY": "IH", "AE": "EH", "EY": "EH", "OW": "AA", "AO": "AA", "UW": "UH"}


def summarize_phones(phones: Phones) -> tuple[int, int, str, str]:
    """Return (syllable count, primary stress index, stressed vowel, final consonant or "") for `phones`."""
    stress = extract_stress(phones)
    index = next((index for index, phone in enumerate(phones) if phone.endswith("1")), 0)
    merged_vowels = _MERGED_VOWELS_BEFORE_R if phones[index + 1 : index + 2] == ("R",) else _MERGED_VOWELS
    vowel = phones[index][:2]
    return len(stress), stress.find("1"), merged_vowels.get(vowel, vowel), phones[-1] * phones[-1].isalpha()


def main() -> None:
    pronouncer = Pronouncer()
    for word, entry in load_vocabulary().items():
        if not word.isalpha() or not word.isascii():
            continue
        pronunciations = pronouncer.get_pronunciations(word)
        summaries = [summarize_phones(pronunciation.phones) for pronunciation in pronunciations]
        espeak_phones = predict_phones(word)
        espeak_summary = summarize_phones(espeak_phones)
        if espeak_summary == summaries[0]:
            continue
        labels = ["other reading" if espeak_summary in summaries else "espeak"]
        lemma_summaries = [summarize_phones(lemma.phones)[1:3] for lemma in pronouncer.get_pronunciations(entry.lemma)]
        if summaries[0][1:3] not in lemma_summaries:
            labels.append("lemma")
        print(word, entry.lemma, "+".join(labels), *map(" ".join, (pronunciations[0].phones, espeak_phones)), sep="\t")


if __name__ == "__main__":
    main()
