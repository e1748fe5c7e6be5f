"""The commonest words of each language. They tell languages apart, and are left out of questions."""

_LISTS = {
    "english": """a about all also am an and any are as at be been being both but by can could did do does
        doing for from had has have having he her hers him his how i if in into is it its me my no nor not
        of on or our ours s she should so some such t than that the their theirs them then there these they
        this those to too us was we were what when where which while who whom whose why will with would
        you your yours d ll m re ve each just many more most much out over own under up very""",
    "german": """aber als am an auch auf aus bei das dass dem den der des die du ein eine einem einen einer
        er es fur hat haben ich ihr im in ist kann mit nach nicht noch oder sich sie sind uber um und
        von vom wann warum was welche welcher wenn wer werden wie wir wird wo wurde zu zum zur""",
    "french": """a au aux avec c ce ces cette comment d dans de des du elle en est et il ils j je l la le les
        mais ne nous on ont ou par pas plus pour pourquoi qu quand que quel quelle qui sa se son sont sur
        un une vous""",
    "spanish": """a al como con cual cuando de del donde el en es esta estan este fue ha hay la las lo los mas
        muy no o para pero por que quien se sin sobre son su sus un una y ya""",
    "italian": """a al alla anche che chi come con da dei del della delle di dove e gli ha i il in la le lo ma
        nel nella non per perche piu quale quando questo si sono su un una""",
    "portuguese": """a ao as com como da das de do dos e ele em esta foi mais mas na nao no o onde os ou para
        pela pelo por qual quando que quem sao se seu sua tem um uma voce""",
    "dutch": """aan als bij dat de deze die dit door een en er heeft het hij hoe ik in is maar met naar niet
        of om ook op te uit van voor waar wanneer wat we wie wordt ze zijn""",
    "swedish": """ar att av de den det du efter eller en ett fran for han har hon hur i inte jag kan med men
        nar och om pa sig ska som till vad var vem vi""",
    "danish": """af at blev de den der det du efter eller en er et for fra han har hun hvad hvem hvor hvordan
        i ikke jeg kan med men og om pa sig skal som til vi""",
    "finnish": """ei etta han ja jos joka kanssa kuin kuka kun me mika milloin mina missa mita mutta myos niin
        oli olla on ovat se sen tai tama voi""",
    "polish": """a ale co czy dla do gdzie i jak jest juz kiedy kto ktory na nie o od oraz po przez sa sie tak
        ten to w z za ze""",
    "turkish": """ama bir bu cok da daha de degil gibi icin ile kadar kim mi nasil ne nerede olan olarak sonra
        su var ve veya""",
    "russian": """а был была были в во где для его если и из или к как какой когда кто мы на не но о он она они
        от по почему при с у что это я""",
}

STOPWORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
