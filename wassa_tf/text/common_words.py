"""Frequent words of English, and of the other languages written in Latin letters."""

# Folded as the cleaner folds them: lower case, without accents or apostrophes.
_ENGLISH = """
a about above after again against all almost also always am an and another any anyone anything are
around as at away back bad be because been before being best better between big both but by came
can cannot cant come could couldnt day did didnt do does doesnt doing done dont down during each
else enough even ever every everyone everything feel feeling feels felt few find first for from get
gets getting give go goes going gone good got great had happen happened has have having he her here
hers him his how however i id idea if ill im in into is isnt it its ive just keep kind know last
least less let life like little long look lot made make makes many may maybe me might more most much
must my myself need never new next no nobody none not nothing now of off often oh ok okay old on
once one only or other others our out over own people please poor put quite rather read really right
sad said same say see seem seems she should since so some someone something sorry still story such
sure take tell than thank thanks that thats the their them then there these they thing things think
this those though thought through time to today too two under until up upon us very want was wasnt
way we well went were what when where whether which while who whole why will wish with without wont
world would wouldnt wow year years yes yet you your youre
"""

# A word that is also English counts as English, so a list need not avoid those.
_FOREIGN = {
    "Spanish": """al algo ayudar como con cuando del desde donde el ella ellos en es esta estas este
        esto estoy fue gente gracias hace hay la las le lo los mas mi mis mucha mucho muy nada nos
        para pena pero por porque que se ser si siento sobre su sus tambien tiene todo todos triste
        tristeza un una y yo de""",
    "French": """au aussi aux avec beaucoup ca ce cela ces cest cette dans des du elle est et etait
        etre eux fait gens il ils jai je les leur leurs mais moi mon nous ont ou pas peu peur plus
        pour qui sont suis sur tout tres une vous vraiment""",
    "German": """aber auch auf aus bin das dass dem den der diese dieser ein eine einen er fur habe
        haben ich ihr ihre ist kann keine leid macht menschen mich mir mit nach nicht noch nur oder
        schrecklich sehr sich sie sind traurig uber und von wie wir wird wirklich zu""",
    "Italian": """anche che ci cosa dei della delle di dispiace e gli hanno ho loro ma molto nel
        non per perche piu questa queste questo sono stato tutti""",
    "Portuguese": """ao com da ela eles em essa esse estou eu fiquei foi isso mais meu minha muita
        muito na nao os pela pelo pessoas sao seu sinto sua suas tem um uma voce""",
    "Dutch": """dat deze dit een erg geen heb hebben heel het hun ik maar mensen mij mijn naar niet
        ook op te van verdrietig voor wat ze zijn zo""",
    "Nordic": """af att av blev deg det dette er ett har hvad ikke inte jag jeg ledsen meg med
        meget mig mycket och og pa som til trist veldig""",
    "Slavic": """ale bardzo bylo co dla ich jak jako jest jestem jsem jsou kako ktore ktorzy lidi
        ludzi mnie moc na nie od po przykro sam sie smutno su tak tego tych velmi za ze zbog""",
    "Finnic and Hungarian": """az egy ei etta hogy ja joka jotka kanssa meg mina mutta nagyon nem
        niin olen oli ovat tama todella vagyok""",
    "Romanian": """acest care cu din este fost foarte imi lor mai nu pe pentru sa sunt""",
    "Turkish": """ama ben beni bir bu cok daha degil gibi icin ile insanlar olan uzgunum ve""",
    "Malay": """adalah akan aku dan dari dengan ini itu karena ke mereka sangat saya sedih tidak
        untuk yang""",
    "Tagalog": """ako ang ay hindi ito ko mga nang ng nila sila talaga""",
    "Vietnamese": """buon cac cho cua khong mot nguoi nhung rat thay toi trong va voi""",
    "Swahili": """hii katika kwa lakini sana wa watu ya""",
}

ENGLISH = frozenset(_ENGLISH.split())
FOREIGN = frozenset(word for words in _FOREIGN.values() for word in words.split()) - ENGLISH
