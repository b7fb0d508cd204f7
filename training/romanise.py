"""Spells Korean names in Latin letters, by the official system and as passports often do."""

_INITIALS = "g kk n d tt r m b pp s ss - j jj ch k t p h"
_VOWELS = "a ae ya yae eo e yeo ye o wa wae oe yo u wo we wi yu eu ui i"
_FINALS = "- k k k n n n t l k m l l l p l m p p t t ng t t k t p t"
_CUSTOMARY = """
김 kim|이 lee yi rhee|박 park pak|최 choi choe|정 jung chung|강 kang|조 cho joe
윤 yoon youn|장 chang|임 lim yim|오 oh|서 suh|신 shin|권 kwon
안 ahn|전 jun chun|유 yoo you|고 ko koh|문 moon|손 sohn|백 paik
허 hur huh|심 shim|노 noh roh|곽 kwak|성 sung|주 joo|우 woo
구 koo ku|류 ryoo|엄 um eom|천 chun|방 bang|공 kong|현 hyun
변 byun|염 yum|추 choo|석 suk|선 sun|설 sul|길 kil
명 myung|기 ki|금 keum|영 young|수 soo su|희 hee|준 joon
훈 hoon|순 soon|숙 sook|경 kyung kyoung|철 chul|형 hyung|병 byung
연 yun youn|규 kyu|근 keun|광 kwang|혁 hyuk|욱 wook|웅 woong
운 woon|중 joong|아 ah|섭 sup|덕 duk
"""
_VARIANTS = {
    entry.split()[0]: entry.split()[1:]
    for entry in _CUSTOMARY.strip().replace("\n", "|").split("|")
}


def spellings(syllable: str) -> list[str]:
    """Return the ways to spell one syllable, customary ones first."""
    rest, final = divmod(ord(syllable) - 0xAC00, 28)
    initial, vowel = divmod(rest, 21)
    official = _INITIALS.split()[initial] + _VOWELS.split()[vowel] + _FINALS.split()[final]
    return [*_VARIANTS.get(syllable, ()), official.replace("-", "")]
