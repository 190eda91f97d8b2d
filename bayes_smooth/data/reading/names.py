"""What the name of a column says about its part."""

import re
from collections.abc import Callable

type Test = Callable[[str], bool]

_WORD_BREAK = re.compile(r"[\s_.:-]+|(?<=[a-z]{2})(?=[A-Z])")


def _words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).strip(" #*").lower()


def _matcher(pattern: str) -> Test:
    compiled = re.compile(pattern)
    return lambda name: bool(compiled.fullmatch(_words(name)))


_GROUPS = (
    "group|doc|document|sample|site|plot|population|year|class|context|experiment|study|subject|"
    "user|player|batter|author|region|country|state|school|arm|variant|treatment|condition|batch|"
    "file|sex|gender|city|town|county|district|patient|question|cohort|cluster|rep|replicate|wave|"
    "(time )?period|month|quarter|week|day|date|hour|clinic|hospital|team|drug|station|"
    "age group|campaign"
)
# A table with one of these down its side may well have its groups along the top.
_THINGS_COUNTED = (
    "category|categories|word|token|term|lemma|[a-z]* ?gram|outcome|answer|response|choice|species|"
    "taxon|taxa|taxonomy|genus|clade|otu|asv|gene|transcript|feature|allele|k ?mer|codon|"
    "mutation( type)?|phenotype|candidate|party"
)
_CATEGORIES = (
    f"{_THINGS_COUNTED}|label|type|item|name|letter|face|colou?r|key|rating|score|grade|level|"
    "roll|status|result"
)
_ID = r"s?( ?(id|name|label|no|nr|number))?"
_UNITS = "[kmµun]?g|[kcm]?m2?|ml|ha|bp|kb|s|ms|min|hours|days|years|yrs?|usd|eur|gbp|[$€£]|°[cf]"
_TOTAL = r"totals?|totale|totaal|gesamt(ergebnis|summe)?|insgesamt|合計|総計|总计|итого|всего"

is_count = _matcher(
    r"(count|cnt|freq|frequency|frequencies|occurrences|abundance|reads|n|number|tally|anzahl|"
    r"häufigkeit|effectif|fréquence|frecuencia)s?( ?\(.*\))?|(counta?|sum|number) of .*"
)
is_plainly_count = _matcher(r"(count|cnt|freq|frequency)s?( ?\(.*\))?")
is_count_of_something = _matcher(r"(counta?|sum|number) of .*")
is_weight = _matcher(r"(.* )?(weight(ed)?|count|reads|freq|frequency|abundance|n)s?( .*)?")
is_probability = _matcher(
    r"p|prob|probability|probabilities|mean|estimate|smoothed|claimed|rate|base|theta|proportion"
)
is_group = _matcher(f"({_GROUPS}){_ID}")
is_category = _matcher(f"({_CATEGORIES}){_ID}")
is_thing_counted = _matcher(f"({_THINGS_COUNTED}){_ID}")
is_sample = _matcher(r"(sample|rep|replicate|specimen|plot|doc|document)( ?(id|name|label))?")
is_one_sample = _matcher(r"(.* )?(sample|rep|doc|srr|err|gsm) ?\d+|.* (bam|sam|txt|fastq)")
is_one_feature = _matcher(r"(asv|z?otu|gene|ens[a-z]*[gt]|taxon|species|sp|peak|word) ?\d[\d ]*")
is_index = _matcher(r"id|index|rank|row|obs|row labels|unnamed 0|(?!(counta?|number) of ).* id")
is_code = _matcher(r"(.* )?(code|zip|postcode|fips|taxid|isbn|sku)")
is_derived = _matcher(
    r".*%.*|(.* )?(percent|percentage|pct|prozent|pourcentage|porcentaje|share|anteil|proportion|"
    r"prop|fraction|probability|cum|cumulative|mean|average|avg|median|sd|rate|ratio|ctr|tpm|fpkm|"
    r"rpkm|cpm|expected|predicted|fitted|residual)s?( .*)?|"
    r".* per .*|(rel|relative|norm|normali[sz]ed) .*"
)
is_measurement = _matcher(
    r"(.* )?(age|length|weight|height|width|depth|area|price|cost|revenue|spend|income|salary|dose|"
    r"duration|time|temp|temperature|ph|bmi|lat|latitude|lon|longitude|elevation|altitude|"
    r"distance|effort|position|pos|start|end|yr|jahr|année|año|min|max|points|pts)|"
    rf".* \(({_UNITS})\)|.+ ([km]g|[kcm]m|m|m2|ha|bp|ms|usd|eur)"
)
is_remark = _matcher(r"(note|comment|remark|description)s?")
is_successes = _matcher(
    r"(n |num )?(success(es)?|hits|conversions|converted|clicks|events|cases|wins|positives?|yes|"
    r"deaths|responders|purchases|orders|sign ?ups|opens|opened|defects|defective|correct|passed)"
)
is_trials = _matcher(
    r"(n |num |total )?(trials|attempts|at ?bats|ab|visitors|visits|users|sessions|impressions|"
    r"sample size|tested|randomi[sz]ed|enrolled|patients|participants|subjects|at risk|sent|"
    r"inspected|games|played|population)"
)
# The other half of a pair, which is no denominator however large it is.
is_remainder = _matcher(
    r"(no|not|non)( .*)?|non.*|un.*ed|(fail|surviv).*|lived|alive|loss(es)?|lost|controls?|"
    r"negatives?|misses|tails|against|absent|healthy|incorrect|wrong|others?|(fe)?males|(wo)?men"
)
is_size = _matcher(r"n|total|size")
is_bare_total = _matcher(rf"((grand|overall|row|column|sub) ?)?({_TOTAL})( g[eé]n[eé]ral)?")
is_total = _matcher(rf"(.* )?(sub|grand)?({_TOTAL})|({_TOTAL}) .*|all|sum|summe|overall")
ROUGHLY_TOTAL = r"(?i)tota|gesamt|^\W*(?:over)?all\W*$|^\W*sum(?:me)?\W*$|计|計|итого|всего"
is_missing = _matcher(
    r"|na|n/a|<na>|nan|null|none|missing|\??|[+]?inf(inity)?|"
    r"(value!|ref!|div/0!|name\?|num!|null!|spill!|calc!)"
)


def is_label(name: str) -> bool:
    return not name or is_group(name) or is_category(name) or is_index(name)


def is_plural(name: str) -> bool:
    return bool(re.fullmatch(r".*[a-z]{2}[^siu ]s", _words(name)))


def labels_numbers(name: str) -> bool:
    """Whether numbers under this name are labels: "gene" holds ids, but "genes" holds counts."""
    return is_label(name) and not (is_plural(name) and is_label(name[:-1]))
