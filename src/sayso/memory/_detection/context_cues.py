"""What people say when they are not correcting, what a reply does, and how the cues group."""

from __future__ import annotations

from sayso.memory._wording.phrase_matcher import word_set

_END = ".|,|[?]"
_IT = "that|this|it|these|those|they"
_GOODS = (
    "order|package|parcel|delivery|shipment|item|items|product|purchase|flight|booking|reservation|luggage|baggage|"
    "bag|phone|laptop|router|internet|wifi|signal|card|bill|subscription|refund|headphones|device|sim|data|tv|printer"
)

# Each of these can only lower a turn's score.
AGAINST: dict[str, list[str]] = {
    "agrees": ["^^ yes|yep|yup|sure|agreed|correct|exactly|y", "go ahead", "sounds|looks good|great", "lgtm|proceed"],
    "praises": [
        "^ great|perfect|nice|awesome|excellent|cool|good|amazing|wonderful|brilliant",
        f"{_IT} works|worked {_END}|now",
        "you are|were right",
    ],
    "flatters": [
        "you are not wrong|kidding|alone|a|an",
        "you did not have|need to .|,",
        "you never cease|know|disappoint",
    ],
    "curious": [
        "why do|would you think|say|suppose|recommend|suggest|prefer|believe",
        "why do not you",
        "why did you choose|pick|decide|recommend|suggest",
    ],
    "thanks": ["thanks|thank|appreciate|cheers"],
    "declines": [
        "^^ no ,|.? thanks|thank|problem|worries|worry|rush|nothing|idea",
        "that is|was|will|would be? all|everything",
        f"^^ no ,|.? {_IT} is|will|would be? it|fine|ok|okay|good|alright|perfect|great .|,",
        "^^ no ,|.? i am good|fine|ok|okay|all|done",
        "^^ no ,|.? all|everything is|looks? good|fine|set|ok|okay|clear|great",
        "^^ no ,|.? that|this|you * covers|covered|answers|answered|helps|helped|works",
        "nothing else",
        "not at the moment",
        "not yet|bad",
        "not right? now",
        "never mind",
        "^ do not you|we|they|i",
        "do not worry|forget|know|bother|mind|care|have|hesitate|think|remember",
        "never heard|been|had|tried|seen|received|got",
        "^^ no ,|.? i think? we|i|that are|am|is all? good|fine|done|set|it|everything",
        "^^ no ,|.? we are all? good|fine|done|set",
    ],
    "own_fault": [
        "my bad|mistake|fault|apologies",
        "i was wrong|mistaken",
        "i forgot|misspoke|mistyped|accidentally",
        "i made a mistake",
        "changed my mind",
        "on second thought|thoughts",
        "i gave|sent|typed|entered|ordered|picked|chose you? the wrong",
    ],
    "lacks": ["i do|can not have|know|remember|recall", "i have|did not yet|tried|received|receive|used"],
    "new_task": [
        "^^ now|next|then ,? let|add|create|write|implement|do|can|please|make|update|run|i|we",
        "^^ add|create|write|implement|build|commit|push|review|run|generate|explain|summarize|summarise|continue|help|"
        "translate|draft|plan|investigate|analyze|analyse|merge|open|find|list|show|tell|give|fix|debug",
        "i would like|love",
        "another question|thing|task",
        "^^ hi|hello",
    ],
    "asks": ["^^ what|how|which|when|who|is|are|does|can|could|would|should _"],
    "supposes": ["if|unless|whether", "in case", "make sure"],
    "muses": ["i wonder", "what about|if", "how about", "maybe|perhaps", "what do you think", "consider"],
    "relays": [
        "^ consider -ing|whether",
        "high|medium|low severity",
        "^ another|other|next|more? comment|comments|feedback|finding|findings ,",
        "this|which could|can|will|would|may cause|lead|allow|result",
    ],
    "adds": ["^^ also", "as well", "one more"],
    "goods": [
        f"my _? {_GOODS}",
        "i have? just|recently? bought|ordered|purchased|received|paid",
        "arrived|damaged|defective|warranty|courier",
        "your product|company|store|driver|staff|website|app|service",
    ],
    "trade": [
        "you|they guys? never|not? sent|send|shipped|ship|delivered|deliver me|us? my|the _? _? size|color|colour|"
        "item|items|order|product|package|parcel|model|address",
        "not|never ship|shipped|deliver|delivered|refund|refunded my|the|it|me",
        "charged|charge|billed|bill me|us|my|twice",
        "was|been|got charged|billed|overcharged",
    ],
}

# These speak to the assistant about its own reply. Only a turn with one of them can be sure enough to act on.
DIRECT = frozenset(
    {"opens_no", "redirects", "calls_it_wrong", "told_you", "you_failed", "you_claimed", "asks_why", "opens_forbidding"}
    | {"stop_doing", "opens_contrast", "opens_too"}
)

# Cues that are weak on their own.
WEAK = frozenset(
    {"negates", "but", "still", "should_be", "removes", "checks_up", "now_so", "instead", "doubts", "denies"}
    | {"opens_actually", "opens_but", "asks_why_so", "states", "tried_it", "swaps", "but_not"}
)

# What the end of the assistant's reply does.
REPLY: dict[str, list[str]] = {
    "asks": [
        "[?]",
        "please confirm|provide|tell|choose|specify|share",
        "yes/no",
        "let me know which|what|whether|your",
    ],
    "closes": [
        "anything|something else",
        "how can|may i help|assist",
        "what can i do|help",
        "any other|further|more questions|help|assistance",
        "does that|this help",
    ],
    "seeks_approval": ["look|looks|sound|sounds|seem right|good|ok|okay|correct", "is that|this right|correct|better"],
    "offers_choice": ["or|which|what|why|when|who|where|how"],
}

# Cues that report a fault.
FAULTS = frozenset({"persists", "not_working", "fault", "absent", "pastes_error", "goes_red"})

# A customer uses these for a product, and then they say nothing about the assistant.
ABOUT_A_THING = frozenset(
    {"wrong", "still", "persists", "not_working", "fault", "absent", "denies", "dislikes", "too", "swears"}
    | {"asks_why_so", "contrast", "instead", "should_be", "ought", "unwanted", "negates", "but", "now_so"}
    | {"states", "tried_it", "pastes_error", "opens_but", "wants_otherwise"}
    | {"but_not", "goes_red", "dislikes_it", "swaps", "asks_why_not"}
)

# A turn made of these alone sets no task.
ASSENT = word_set(
    "agreed ahead all alright and approved awesome both carry cheers confirm confirmed continue cool correct do done "
    "exactly fine first for go going good got great hello hey hi is it keep let lgtm looks lot me much next nice no "
    "now oh ok okay on one option perfect please proceed right second so sounds sure thank thanks that the them then "
    "there this us very with works yeah yep yes you yup again excellent makes resume retry see sense sorry try "
    "understood worked wow"
)
