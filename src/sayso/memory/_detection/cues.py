"""How people correct an assistant in English. `_wording/phrase_matcher.py` gives the syntax."""

from __future__ import annotations

_END = ".|,|[?]"
_IT = "that|this|it|these|those|they"
_BE = "is|are|was|were"
_DO = "do|does|did"
_VERY = "still|just|all|also|completely|totally|really|simply|clearly|definitely|actually|quite|even|plain?"
_WRONG = "wrong|incorrect|false|inaccurate|untrue|mistaken|backwards|misleading|nonsense|outdated"
_RIGHT = "right|correct|true|accurate"
_TOLD = "said|told|asked|meant|specified|requested|mentioned|wanted|instructed"
_WORKS = (
    "work|working|works|load|loading|show|showing|shown|appear|appearing|render|rendering|rendered|compile|compiling|"
    "build|building|pass|passing|start|starting|open|opening|update|updating|updated|display|displayed|displaying|"
    "visible|fixed|fix|help|match|matching|respond|responding|applied|saved|running|triggered|resolved|solved"
)
_DID = "-ed|broke|put|made|wrote|left|overwrote|rewrote|gave|ran|took|set|built|chose|kept|went"
_BAD = (
    "ugly|weird|odd|strange|bad|worse|terrible|awful|horrible|confusing|confused|messy|hacky|clunky|awkward|useless|"
    "pointless|silly|stupid|unreadable|unclear|inconsistent|misaligned|unacceptable|annoying|unhelpful|rude"
)
_NEEDED = "needed|necessary|required"

# Each of these can only raise a turn's score.
FOR: dict[str, list[str]] = {
    "opens_no": [
        f"^^ no {_END}",
        f"^^ no no|not|i|you|we|use|do|the|just|please|wait|let|keep|put|make|only|{_IT}",
        "^^ not quite|really|exactly",
    ],
    "redirects": [
        "^^ no ,|.? please|just|only? use|put|make|keep|call|write|give|run|try|show|change|send|add|remove|always",
        "^^ no ,|.? the other",
        "^^ no ,|.? i want|wanted|need|needed|prefer",
        "^^ no ,? no",
        "^^ no ,|.? _ _? should|must",
    ],
    "halts": [
        "^^ wait|stop .|,|[?]|no|what|why|you|that|do",
        "^^ hold|hang on ,|. that|this|you|why|what|no|do",
        "^^ whoa|woah|huh",
        f"^^ what {_END}",
    ],
    "opens_but": ["^^ but|however|hmm|hm|hmmm"],
    "opens_actually": ["^^ actually"],
    "calls_it_wrong": [
        f"{_IT} {_BE}|looks|seems|sounds {_VERY} {_WRONG}",
        f"{_IT} {_BE} {_VERY} not {_VERY} {_RIGHT}|it|how",
        f"{_IT}|you {_BE}|-ed|-ing|got|gave|took|chose|put -ing? me|in|at|to|on? the|a wrong",
        f"{_IT} {_DO} not answer|address my|the",
        f"{_IT} {_DO}|can not look|seem|sound|be {_RIGHT}",
        "^ wrong|incorrect|untrue|nonsense again? .|,",
        f"^ not {_RIGHT} .|,",
        "^^ wrong",
        f"you {_BE} {_VERY} {_WRONG}|confusing|mixing|lying|hallucinating",
        f"your * {_BE} {_VERY} {_WRONG}|off",
        f"you got|have * {_WRONG}",
        "you made a|an|another mistake|error",
        f"not what|how i|we {_VERY} {_TOLD}|want|mean|need|am|was|had|agreed|expected",
        "not the _ _? i asked|wanted|meant|requested|said",
        f"^ not that|this|those|there|like one|that|this? {_END}",
        f"{_IT} {_BE} {_VERY} not the {_RIGHT} _",
        "^^ correction ,",
        f"^ {_IT} {_BE} not my",
    ],
    "wrong": [_WRONG, "incorrectly|wrongly|mistake", f"not the? {_RIGHT}"],
    "reminds": [
        f"i|we have|had? already|just|clearly|only? {_TOLD} for|you|it|that|the",
        "i did|do not ask|say|mean|tell",
        "i never asked|said|told",
        "as we? agreed|discussed",
    ],
    "told_you": [
        "i|we have|had? already|just|clearly|explicitly? told|asked you",
        "^ already? told you",
        f"i have? already|clearly|explicitly|specifically|only|literally {_TOLD}",
        "^ i said|meant|specified|requested",
        "^ i asked for",
        "i have? already gave|given|answered|explained|provided|sent",
        "how many times do|have|must i",
        "for the second|third|last time",
        "^ i did not ask|say|tell",
        "^ i never asked|said|told",
        "like|as i said|told",
        "what i said|asked|meant|wanted was|is",
        "^ i am|was not? talking about",
        "^ i am|was not? referring to",
        "^^ actually ,? i meant|said",
    ],
    "clarifies": [
        "^ i mean|meant",
        "my point|question is|was",
        "i am|was talking|asking about|for",
        "i am|was referring",
        "what i mean",
        "the point|idea is|was",
    ],
    "you_failed": [
        f"you {_VERY} forgot|missed|ignored|skipped|misunderstood|misread|overlooked|broke|lied|messed|screwed|failed",
        "you have forgotten|missed|ignored|skipped|misunderstood|broken",
        f"you {_VERY} did|have not",
        "you never",
        "you are|were not _",
        f"you {_BE} {_VERY} ignoring|missing|repeating|overcomplicating|overthinking|guessing",
        "you keep|kept|still",
        "you are still",
        "you should|could not? have",
        "you were supposed|meant",
        "you do not understand|listen|get",
        "you made * up",
        "you invented|hallucinated|fabricated",
        "you left * out",
        f"you {_VERY} deleted|removed|wiped|erased|dropped my|our|all",
    ],
    "you_did": [
        f"^ you have? just|also|only? {_DID}",
        "^ you are -ing",
        "^ your last|latest? change|changes|fix|edit|code",
    ],
    "you_claimed": ["you have? just? said|claimed|told|promised|say|claim|reported * * * _ ,|.? but|yet|however|now"],
    "asks_why": [
        "why did|do|are|would|have|were not? you",
        "why you",
        "what are|were you doing|talking",
        "what did|have you do|done [?]",
        "where did you get",
    ],
    "asks_why_so": [f"why {_BE}|{_DO}|has|have|would|not", "how come", "what happened"],
    "asks_why_not": ["why not -ing|use|just|keep|reuse|simply", "why do|am i still? see|seeing|get|getting"],
    "asks_need": [
        "do|does we|it|this really|even? need this|that|these|those|all|both",
        f"^ {_BE} the|these|those|this|that|they|both|all * really|even? {_NEEDED}",
        f"why {_BE} * _? {_NEEDED}",
    ],
    "challenges": [
        "are you sure|certain",
        "did|have you actually|even|really",
        "i thought|expected",
        "i disagree",
        "i do not agree|believe",
        f"i do not think {_IT} {_BE} {_RIGHT}|what",
        "make|makes no sense",
        "not make sense",
        "^ really [?]",
    ],
    "doubts": [
        f"{_BE}|should|would|{_DO} not {_IT}|we|there|the|you",
        "i do not think|understand|get|buy",
        "i am not convinced",
        "not sure why",
        "do|does we|it|this|that really",
    ],
    "tried_it": ["i have? just? ran|tried|tested|checked|looked|retried|reran", "when i run|click|open|try|go|press"],
    "pastes_error": ["traceback|uncaught|typeerror|referenceerror|syntaxerror|panic", "error|exception|fatal ,"],
    "wants_otherwise": ["but i want|wanted|need|needed|asked|expected|meant", "i want|wanted it|this|that to"],
    "checks_up": ["did|have you"],
    "forbids": ["^ do not ever? _", "^ never ever? _", "^ no more", "you should|must not|never"],
    "opens_forbidding": [
        "^^ no? ,|.? please? do not ever? _",
        "^^ no? ,|.? never _",
        "^^ no more",
        "^^ no _ _? ,? please",
    ],
    "stop_doing": [
        "^ stop|quit -ing|with",
        "can|could|would|will you please? stop",
        "^ just do it|what|as",
        "^ just answer",
    ],
    "from_now_on": [
        "from now on",
        "next time",
        "in the? future ,|please|do|use|always",
        "going forward",
        "^ always _",
        "^ remember ,|that|to|we|i",
    ],
    "contrast": [", not _", "and not _", "^ not * ,|but"],
    "opens_contrast": ["^^ no|actually? ,|.? _ * _? _? , not _", "^^ please? use _ _? instead|rather of|than"],
    "instead": ["instead", "rather than", "i would? prefer|rather"],
    "swaps": ["^ instead of", "^ rather than", "can|could we|you use * instead"],
    "undo": [
        "^ revert|undo|rollback",
        "you|we|us|to revert|undo",
        "i have? reverted",
        "roll|put|change|bring|switch|add|move * back",
        "^ restore",
        "go back to",
    ],
    "unwanted": [
        "i|we do not want|like|need|use",
        "i did not want",
        "no need",
        "not needed|necessary|required|wanted",
        "unnecessary|redundant|overkill|unrelated|over-engineered|overengineered|overcomplicated",
        "you do not need|have to",
        "let us not",
        "out of scope",
    ],
    "dislikes_it": ["do not really? like the|this|that|it|how|these|those", "not sure i like", "not a big|huge? fan"],
    "removes": ["^ remove|drop|delete", "get rid", "^ leave|keep"],
    "ought": ["should|must not|never", "should only|still|instead", "supposed to", "was meant to"],
    "should_be": ["should be|say|use|show|read|go", "needs|has to be"],
    "too": [
        "too long|short|verbose|wordy|formal|casual|big|small|much|many|complex|complicated|vague|generic|technical|"
        "large|wide|narrow|slow|detailed|specific|dark|bright|noisy|broad|high|low|far|close",
        "shorter|simpler|briefer",
        "less verbose|formal|wordy|technical",
        "more concise|concisely",
    ],
    "opens_too": ["^^ way|far|much|still? too _", f"^^ {_IT} {_BE} way|far|much|still? too _"],
    "dislikes": [_BAD, "not good|great|ideal|helpful|enough|useful|clear", "looks|seems|feels off", "i hate|dislike"],
    "swears": ["wtf|ugh|ffs|damn|dammit|fuck|fucking|shit|crap|argh|seriously|dude|bro", "come on", "the hell"],
    "still": ["still"],
    "persists": [
        "still not|no|broken|fails|failing|failed|wrong|the|getting|get|see|seeing|there|happening|shows|showing|does|"
        "do|can|errors|crashes|red|has|says|happens|nothing",
        "same error|issue|problem|result|failure|reason|behavior|behaviour|bug",
        "nothing has? changed|happens|happened",
        "no change|difference|luck|effect",
        "fails|failed|failing|broken|broke again",
        f"{_BE} still -ing|-ed",
    ],
    "not_working": [f"not {_VERY} {_WORKS}", f"not seem|seems|appear to be? {_WORKS}", "no longer", "stopped working"],
    "fault": [
        "broken|broke|crashes|crashed|crashing|hangs|stuck|freezes|buggy|bugged|regressed",
        f"{_BE}|keeps {_VERY} failing|empty|blank|gone",
        "fails|failed|failing|disappeared",
        "there is|are|seems a|an|some? bug|issue|problem|typo|error|errors",
        "get|getting|got|see|seeing|throws|gives|have * error|errors|exception|warning|404|500",
    ],
    "goes_red": [
        f"test|tests|lint|linting|linter|build|ci|typecheck {_BE} now|still? failing|broken|red",
        "failing|fails|broken now",
    ],
    "absent": [
        "i do|can|did not see|find",
        "i see no",
        f"{_BE} {_VERY} missing",
        "none of the|them|these|those",
        "does|do not exist",
        "no such",
    ],
    "denies": [f"{_IT} {_BE}|{_DO}|will|has {_VERY} not"],
    "but_not": [f"but {_IT}|the|there _? {_BE}|{_DO}|has|have still? not|no", "but * not -ing|-ed"],
    "negates": ["not"],
    "but": ["but"],
    "now_so": [f"now {_IT}|the|i|there", f"{_IT} {_BE} now"],
    "states": ["^^ the|it|this|that|these|those|there|you|your|they _", "^^ i see|saw|get|got|noticed"],
    "has_already": ["we already have|had|did|use|-ed", "it|that|this|there is? already exists|a|an|there|-ed"],
    "preferred_before": [
        "was|were|looked|worked better|fine before|earlier",
        "like|as it was",
        "the old|previous|original one|way|version",
    ],
    "blames": ["looks|seems like? you", "i think you -ed|forgot|broke|did|are|have|misunderstood", "since|after your"],
    "avoid": [
        "^ avoid",
        "can|could we|you please? not|avoid",
        "we do not use|do|support",
        "we never|always",
        "but do not",
    ],
    "without": ["it|this|that|them|again to? me? without"],
    "again": ["^ try|check|look|read again|harder", "^ redo|reread|re-read|double-check", "^ again ,"],
}
