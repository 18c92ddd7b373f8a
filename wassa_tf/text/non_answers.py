"""Whole answers that say nothing: a program's placeholder, or a person's way of declining."""

import string

import keras
import tensorflow as tf

from wassa_tf.text.unicode import Fold

# Patterns are matched against `_bare` text, so they have no spaces, accents or punctuation.
_GONE = "deleted|removed|redacted|omitted|unavailable|withheld|hidden|unsent"
_THING = (
    "message|comment|post|tweet|content|text|response|answer|media|image|video|audio|sticker|gif"
)
_PLACEHOLDERS = (
    rf"(this)?({_THING})?(was|is|hasbeen)?({_GONE})(by(the|a)?(reddit|moderators?|user|author|admin))?",
    r"null|nan|nat|undefined|objectobject|sysmis|nodata|notext|(missing|empty|blank)(value|data|cell)",
    r"youdeletedthismessage|inaudible|unintelligible|illegible|notdisplayed|notasked|notreached",
)
# These are words or typing in a conversation, and placeholders only as a program writes them.
_AS_WRITTEN = (
    r"NA|(?i:[<\[(#]?n\s?[/\\.]\s?a[>\]).]?)|\\N|#(VALUE|REF|DIV/0|NAME|NUM|NULL|ERROR|SPILL|CALC)[!?]|"
    r"(?i:[<\[({]+\s*(na|none|blank|empty|missing|silence|no (answer|response|reply))\s*[>\])}]+)"
)

_REPLY = r"(comment|answer|response|reply|opinion|thought|idea|clue|remark|feedback|input)s?"
_TO_SAY = r"(to(say|add|report|share|write|comment|mention|note)(about|on)?(this|that|it)?)"
_I = r"(i|id|im|iam|iwould|ihave|ive|ivegot|igot)?"
_DECLINING = (
    r"na|nd|nr|nc|dk|notapplicable|nonapplicable|notavailable|doesn?o?tapply|notrelevant",
    r"no|nope|nah|ye[sp]|none|non|nil|nill|nada|zilch|notreally|noneoftheabove|true|false",
    rf"{_I}(no|dont?have(any|an?)|donothave(any|an?))(further|other|more|additional|real|particular)?{_REPLY}{_TO_SAY}?(given|provided)?",
    rf"{_I}(nothing?|nuthin|notmuch|dont?haveanything|donothaveanything)(else|more|further|much|inparticular)?({_TO_SAY}|comestomind)?",
    rf"(i)?(really|just)?((dont|donot|dnt)(really)?(know|no)|dunno)(what{_TO_SAY})?|idk(what{_TO_SAY})?",
    rf"{_I}(not(really|too|quite)?sure|unsure)(what{_TO_SAY})?|unknown|(i)?(cant|cannot)(say|thinkofanything)",
    r"(none|nothing|not)(that)?icanthinkof|notatthistime|notatthemoment",
    rf"{_I}(prefer|rather|choose|wish)not(to)?(say|answer|respond|comment|disclose|share)?",
    r"(i)?(dont|donot)(want|wish)to(say|answer|respond|comment)|(i)?(declined?|refused?)(to(say|answer|respond|comment|state))?",
    r"(i|ill)?(skip|pass)(ped)?(this)?(one|question)?|next(question)?|(not|un)answered|didnotanswer",
    r"(none|not)(provided|given|specified|stated|entered|recorded)",
    r"(left)?blank|missing|tbd|tba|todo|placeholder|text|sampletext|(thisis)?(just)?a?test(ing)?(response|answer|only)?",
    r"(see|sameas|as)(my)?(above|before|previous|last)(answer|response|question)?|ditto",
    r"(please)?(type|enter|write)(your)?(answer|response|text|comments?)?here|loremipsum.*",
    r"foo(bar)?|abc(d(e(fg?)?)?)?|xyz",
)
# These may come several times over.
_FILLERS = (
    r"blah?|yadd?a",
    r"test(ing)?|idk|none|nothing",
    r"qwe(r(t(y(u(i(op?)?)?)?)?)?)?|azerty|qwertz|a?sdf(g(h(j(kl?)?)?)?)?|asd|h?jkl|zxc(v(b(nm?)?)?)?",
)
_OPENING = r"no|nope|na|idk|sorry|honestly|um+|hm+"
_CLOSING = (
    r"sorry|thanks|thankyou|atall|whatsoever|really|honestly|tbh|lol|here|"
    r"atthistime|atthemoment|rightnow|fornow"
)
# Cries and laughter are feelings, though they may look like a refusal or like mashed keys.
_OUTCRY = (
    r"\PL*(no{2,}|no!+|(no\PL+)+no|yes!+|a{3,}!+|[aeu]+r*g*h+|a+w+|e+w+|g+r{2,}|h+m+|p+f+t*|"
    r"a*(h+[ae]+ ?){2,}h*)\PL*"
)

# Written as people type them. `Declines` folds them as it folds the text.
_IN_OTHER_LANGUAGES = """
no sé, no lo sé, ni idea, sin comentarios, sin comentario, ningún comentario, ninguno, ninguna,
no aplica, sin respuesta, prefiero no responder, prefiero no contestar, prefiero no decirlo,
ns/nc, nada que decir, nada que añadir, nada que agregar, no tengo comentarios, no sabe,
no contesta, não, não sei, sem comentários, nenhum, nenhuma, não se aplica, nada a declarar,
sem resposta, prefiro não responder, sei lá, rien, aucun, aucune, aucune idée, je ne sais pas,
je sais pas, ne sait pas, jsp, nsp, r.a.s., sans commentaire, pas de commentaire,
pas de commentaires, rien à dire, rien à signaler, rien à ajouter, sans objet, sans avis,
sans opinion, pas de réponse, nein, nichts, nix, keine, keine Ahnung, keine Angabe, keine Angaben,
k.A., kein Kommentar, weiß nicht, ich weiß nicht, ich weiß es nicht, weiß ich nicht,
keine Antwort, keine Meinung, entfällt, niente, nulla, nessuno, non so, non lo so,
nessun commento, boh, non saprei, nessuna risposta, nee, niets, niks, geen, geen idee,
geen commentaar, geen mening, weet niet, weet ik niet, ik weet het niet, n.v.t.,
niet van toepassing, nej, nei, vet inte, jag vet inte, vet ej, vet ikke, ved ikke,
ingen kommentar, inga kommentarer, inget, ei, en tiedä, en osaa sanoa, ei kommenttia, ei mitään,
nie, nic, brak, nie wiem, bez komentarza, nie dotyczy, brak odpowiedzi, nevím, bez komentáře,
nem tudom, nincs, nu știu, nimic, fără comentarii, ne znam, bez komentara, yok, hayır, bilmiyorum,
yorum yok, fikrim yok, cevap yok, tidak, tidak ada, tidak tahu, gak tau, tidak ada komentar,
tiada, wala, hindi ko alam, ewan, sijui, không, không biết, tôi không biết, không có,
không có ý kiến, không ý kiến, pata nahi, kuch nahi, нет, ничего, не знаю, я не знаю,
без комментариев, нет ответа, нет комментариев, хз, затрудняюсь ответить, ні, немає,
без коментарів, δεν ξέρω, κανένα σχόλιο, τίποτα, όχι, لا, لا أعرف, لا أعلم, لا أدري, لا تعليق,
لا شيء, لا يوجد, نمی‌دانم, نمیدونم, نظری ندارم, معلوم نہیں, לא, לא יודע, לא יודעת, אין, אין תגובה,
नहीं, पता नहीं, मुझे नहीं पता, कुछ नहीं, कोई टिप्पणी नहीं, জানি না, মন্তব্য নেই, 无, 無, 没有,
沒有, 不知道, 我不知道, 不清楚, 无评论, 没意见, 没有意见, 沒有意見, 无意见, 無意見, 无可奉告,
無可奉告, 不适用, 不適用, 暂无, 没什么, 没什么可说的, 没什么想说的, 不予置评, 跳过, 测试, なし,
無し, ない, 特になし, 特に無し, 特にない, 特にないです, 特にありません, ありません, わからない,
分からない, わかりません, 分かりません, ノーコメント, 該当なし, 無回答, テスト, 없음, 없다,
없어요, 없습니다, 모름, 몰라요, 모르겠다, 모르겠어요, 모르겠습니다, 잘 모르겠습니다,
잘 모르겠어요, 노코멘트, 해당 없음, 무응답, ไม่มี, ไม่รู้, ไม่ทราบ, ไม่มีความคิดเห็น,
ja, sí, sim, oui, tak, ano, igen, kyllä, evet, да, так, ναι, نعم, بله, כן, हाँ, 是, 是的, 对, はい,
いいえ, 네, 예, 아니요, ใช่
"""
_ONE_KEY = "|".join(f"{letter}+" for letter in string.ascii_lowercase)


def _bare(folded: tf.Tensor) -> tf.Tensor:
    """Letters alone, so that "N/A.", "n a" and "(na)" are one, in any script."""
    return tf.strings.regex_replace(folded, r"\PL+", "")


def is_placeholder(texts: tf.Tensor, folded: tf.Tensor) -> tf.Tensor:
    """Whether a program wrote each text in place of a missing one."""
    as_written = tf.strings.regex_full_match(texts, _AS_WRITTEN)
    return as_written | tf.strings.regex_full_match(_bare(folded), "|".join(_PLACEHOLDERS))


def is_outcry(folded: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_full_match(folded, _OUTCRY)


class Declines(keras.layers.Layer):
    """Folded strings of shape [batch] to whether each only declines to answer."""

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        phrases = _bare(Fold()(tf.constant(_IN_OTHER_LANGUAGES.split(",")))).numpy()
        phrase = "|".join([*_DECLINING, *map(bytes.decode, phrases)])
        repeated = "|".join(f"({filler})+" for filler in _FILLERS)
        self.pattern = f"({_OPENING})*({phrase}|{repeated})({_CLOSING})*|{_ONE_KEY}"
        self.built = True

    def call(self, folded: tf.Tensor) -> tf.Tensor:
        return tf.strings.regex_full_match(_bare(folded), self.pattern)
