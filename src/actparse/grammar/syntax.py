"""Grammar text to a raw syntax tree, with Lark."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from lark.lark import PostLex

from actparse.grammar.limits import MAX_BRACKET_DEPTH
from actparse.grammar.names import NAME
from actparse.grammar.tree import LocatedError, Place

_SYNTAX = rf"""
start: (rule | DIRECTIVE)*
rule: HEAD choice
choice: option ("|" option)*
option: WEIGHT? group | group WEIGHT | WEIGHT?
?group: series | series ("&" series)+ [order] -> any_order
order: WHERE chain ("," chain)*
chain: _name ("<" _name)*
?series: item+
?item: atom | atom (POSTFIX | COUNT) -> repeat
?atom: _name | _OPEN choice _CLOSE
_name: NAME | QUOTED | ESCAPED

HEAD.2: /{NAME}[^\S\n]*->/
WHERE.1: /where(?![\w\/^<>-])/
NAME: /{NAME}/
QUOTED: /"[^"\n]*"|'[^'\n]*'/
ESCAPED: /\$"(?:[^"\\\n]|\\.)*"/
WEIGHT: /\[[^\[\]\n]*\]/
COUNT: /\{{[^{{}}\n]*\}}/
POSTFIX: /[?*+]/
DIRECTIVE: /%[^\n#]*/
CONTINUE: /\\[^\S\n]*(?=\n|$)/
_OPEN: "("
_CLOSE: ")"
%ignore /\s+/
%ignore /#[^\n]*/
"""

_HINTS = {
    "'\"": "This quote is never closed.",
    "[": "This [ is never closed. Write a weight as [0.3].",
    "{": "This { is never closed. Write a count as {3} or {2,4}.",
    "\u201c\u201d\u2018\u2019\u201e": "Use straight quotes, \" or ', around a name.",
    "-=:\u2192\u2013\u2014": "Write a rule as Name -> steps, with a name of one word. "
    "Put quotes around an action whose name has this character.",
}


def place(token: Token) -> Place:
    """Where a token begins."""
    return (token.line or 1, token.column or 1)


class _LineChecker(PostLex):
    """Checks brackets and line breaks, so that a missing arrow cannot join two rules."""

    always_accept = ("CONTINUE",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        brackets: list[Token] = []
        line, margin, continued = 0, 0, False
        for token in stream:
            kind, begins_line = token.type, token.line != line and not continued
            line, continued = token.line or 0, kind == "CONTINUE"
            if kind == "HEAD":
                if brackets:
                    break
                if not begins_line:
                    raise LocatedError(
                        "A rule must begin its own line, and its name must be one word.",
                        place(token),
                    )
                margin = token.column or 0
            elif kind == "_OPEN":
                brackets.append(token)
                if len(brackets) > MAX_BRACKET_DEPTH:
                    raise LocatedError(
                        f"Brackets are nested more than {MAX_BRACKET_DEPTH} deep. "
                        "Move the inner part into a rule.",
                        place(token),
                        limit=True,
                    )
            elif kind == "_CLOSE" and brackets:
                brackets.pop()
            outside = len(brackets) == (kind == "_OPEN")
            is_item = kind in ("NAME", "QUOTED", "ESCAPED", "_OPEN")
            if begins_line and is_item and outside and (token.column or 0) <= margin:
                raise LocatedError(
                    "Expected a rule, as in Name -> steps, with a name of one word. "
                    "To continue the rule above, indent this line.",
                    place(token),
                )
            if not continued:
                yield token
        if brackets:
            raise LocatedError("This ( is never closed.", place(brackets[-1]))


@cache
def _parser() -> Lark:
    return Lark(_SYNTAX, parser="lalr", lexer="basic", postlex=_LineChecker())


def parse(text: str) -> Tree[Token]:
    """The syntax tree of text whose lines end in line feeds."""
    try:
        return _parser().parse(text)
    except UnexpectedCharacters as error:
        hint = next(
            (hint for characters, hint in _HINTS.items() if error.char in characters),
            "Put quotes around an action whose name has this character.",
        )
        raise LocatedError(
            f"Unexpected {error.char!r}. {hint}", (error.line, error.column)
        ) from None
    except UnexpectedToken as error:
        raise LocatedError(_complaint(error), place(error.token)) from None


def _complaint(error: UnexpectedToken) -> str:
    token, expected = error.token, error.expected
    if token.type in ("$END", "HEAD"):
        where = "before this one " if token.type == "HEAD" else ""
        return f"The rule {where}stops too soon: expected an action or a rule's name."
    if token.type != "_CLOSE" and expected <= {"HEAD", "DIRECTIVE", "$END"}:
        return "Expected a rule, as in Name -> steps. A comment starts with #."
    hints = {
        "WHERE": "`where` must follow an & group. Put quotes around an action of that name.",
        "POSTFIX": "It must follow one name or bracket, as in a? or (a+)?.",
        "COUNT": "It must follow one name or bracket, as in a{2} or (a b){2}.",
        "COMMA": "Separate steps with spaces, and alternatives with |.",
        "_CLOSE": "It has no matching (, or something is missing before it.",
        "WEIGHT": "An alternative takes one weight, at its end.",
    }
    if "NAME" not in expected and token.type not in hints:
        hint = "Expected | or the end of the rule."
    else:
        hint = hints.get(token.type, "Expected an action or a rule's name.")
    return f"Unexpected {token[:40]!r}. {hint}"
