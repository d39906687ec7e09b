"""The elements that a PMML file is made of, and their text."""

import re
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import unescape

from diskcarm.errors import InputError
from diskcarm.values import Label

NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_STRING_CONSTANT = re.compile('(<Constant dataType="string">)([^<]+)')


def element(tag: str, /, *children: Element, **attributes: Label) -> Element:
    made = Element(tag, {name: _text(value) for name, value in attributes.items()})
    made.extend(children)
    return made


def apply(function: str, *arguments: Element | Label) -> Element:
    return element("Apply", *map(_expression, arguments), function=function)


def to_xml(root: Element, level: int = 0) -> str:
    """The XML text. String constants go in CDATA, or pypmml would cut them at a bracket."""
    indent(root, level=level)
    return _STRING_CONSTANT.sub(
        lambda found: f"{found[1]}<![CDATA[{unescape(found[2])}]]>", tostring(root, "unicode")
    )


def _expression(argument: Element | Label) -> Element:
    if isinstance(argument, Element):
        return argument
    constant = element("Constant", dataType="string" if isinstance(argument, str) else "double")
    constant.text = _text(argument)
    return constant


def _text(value: Label) -> str:
    if isinstance(value, float):
        return repr(value).replace("inf", "Infinity")  # pypmml does not read INF
    if NOT_XML.search(text := str(value)):
        raise InputError(f"XML cannot hold a character of {text!r}; export sql or json")
    return text
