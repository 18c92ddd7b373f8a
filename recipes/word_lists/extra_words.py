"""Frequent words that wordfreq's lists lack, for `build_languages.py`. They are model-written."""

# Dialects of English and its creoles, and the spellings of chat.
DIALECTS = """
ain aint bout bruh cuh da dat dats dem dere dese dey dis doe dose finna fa fo fr frfr gon gone ima
imma ion mah mane mo nah naw nem nun nuthin nuttin ol ova po sho sum sumn talmbout tha tho tryna wit
wid witchu ya yall yo yuh chile lawd lil gotta wanna bof mouf erbody errbody neva betta brotha sista
af asf tbh ngl smh omg omfg lol lmao rn bc cuz coz cos u ur r y n im ik idk rly srsly sry soz plz
pls ppl ong istg lowkey deadass sus tf wtf ikr nvm prolly kinda sorta gr8 luv wat wut wen wot dnt
cnt abt jus juss b4 ma pa em
aboot aff ah ane auld aw awfy aye bairn bairns cannae dae didnae dinnae doesnae doon fae frae gie
greetin hae hame hoose isnae ken lassie mair maist mither nae naw noo o oan oor oot pair puir sae
sair tae thae wasnae wean weans wee wi wis ye yer yersel yin craic feck eejit innit bruv nowt owt
summat reet canny gan bloody arvo
di fi mi nuh wah gwaan inna pickney likkle dutty bwoy gyal unu seh weh deh yah ting tings mek dung
wahala abeg wetin pikin una sabi oga na don dey sef lah leh lor meh sia yaar
"""

# Languages as they are typed in Latin letters, folded as the screen folds them.
LANGUAGES = {
    "Hindi and Urdu": """
        aa aap aapka aapko aaj aansu aata aaya aaye ab abhi accha acha achha afsos agar aisa aise
        aisi apna apne apni aur baad baap baare baat bacha bache bacche bachche bachcha bachon
        bacchon bachchon bada bahut bahot bechara bechare bechari behad bhagwan bhai bhi bilkul
        bohat bohot bhot bura buri chahiye chahta dard darr de dekh dekha dekhkar dil din diya dua
        dukh dukhi duniya ek gaya gaye gayi galat garib ghar gussa ha haal hai hain hamare hamein
        har hi ho hoga hogi hona hoon hota hoti hu hua hue hui hum hun in inke inki is iske isliye
        isse itna itne jab jaise jata jaye ji jo ka kaam kab kabhi kaha kaise kar kare karen karke
        karna karne karni karo karta karte karti ke khabar khush khushi ki kisi kitna kiya ko koi
        kuch kya kyun kyunki lag laga lagta lekin liye log logo logon maa madad magar main mai mat
        me mein mera mere meri mil mujhe na nahi nahin nhi ne paas padh padhkar par parivar pata pe
        pehle phir pyaar raha rahe rahi rona saath sab sabko sach sakta sakte sarkar se shayad sirf
        soch sun sunkar tak taras tha the thi thoda to toh tum un unhe unka unke unki unko us uska
        uske uski usko wala wale wo woh ya yaar yah yahan ye yeh zindagi zyada
    """,
    "Bengali": """
        ache amar ami amra anek ar bhalo dekhe dukkho ei ekta eta holo hocche hoy jonno keno kharap
        khub ki kichu kintu kore korte kosto koshto lagche laglo manush mon na onek oder ora shune
        tader tara theke tumi
    """,
    "Tamil and Telugu": """
        aana adhu anna appa avanga baadha chala enakku enna idhu illa illai indha irukku iruku
        kashtama kashtam ledu manasu naa naaku naan nalla nenu oru paavam panna romba rombha undi
        unga valla vandhu varuthama
    """,
    "Arabic": """
        3ala 3alehom 3an allah ana awi bas bezaf dah el elli enta fi haga haram hazin hazeen hada
        hadi howa inshallah jiddan kan keda kteer ktir kol la leh ma masakin mesh mish min nas
        rabena rabbi shi wa wala wallah walla ya yerhamhom za3lan
    """,
    "Japanese": """
        arimasen arimasu boku chotto da dakara demo desu deshita ga hito hontou hontoni imasu ka
        kanashii kara kawaisou kazoku kimochi kodomo kono kore koto kowai mo nai ne ni no o omoimasu
        shita sono sore sugoku suru tachi to totemo tsurai wa watashi wo yo
    """,
    "Mandarin": """
        bangzhu bu de dou feichang ganjue haizi hao hen jiu juede kelian le mei meiyou na nanguo ni
        ren shang shenme shi ta tai tamen wei wo women xiang xiwang xin yao ye yi you zai zhe zhege
        zhen zhende
    """,
    "Swahili": """
        ambao asante awasaidie baada familia habari hali hao hawa hii hili hiyo huruma huzuni ili
        inasikitisha kama katika kila kuhusu kuwa kwa kwamba kweli la lakini mimi moyo mtoto mungu
        na nchi ni nimesikitika nina pia pole sana sasa sisi tu wa wale wangu wao watoto watu ya
        yake yangu yao za zao
    """,
    "West African": """
        abin akwa ati awon ba bi da dun fun gaskiya gan ina inu je kan kuma lati mi mo mutane
        mutanen na ndi ni nke nwere o obi omo pe pupo sai si sosai su suka ta tausayi ti umu wannan
        won wa ya yara yi
    """,
    "Zulu and Xhosa": """
        abantu abantwana buhlungu futhi kakhulu kodwa kubuhlungu kubi lokhu mina ngoba ngempela
        ukuthi ukuba uma wena yebo
    """,
    "Somali": """
        aad ah ayaa ayaan baan badan carruurta dadka iyo in ka ku la ma murugo oo soo u waa waan
        waxa waxaa waxaan wax xun
    """,
    "Haitian": """
        anpil ak ap bagay fanmi fe gen ki kay la li map mal men moun mwen nan nou ou pa pou sa se te
        timoun tout tris yo yon
    """,
    "Afrikaans": """
        aan baie dat die dit ek en hartseer het hierdie hulle is jammer kinders mense met my nie ons
        op so te van vir voel was wat
    """,
    "Albanian": """
        ata dhe do e eshte femijet i jam keq keta kjo me mua ne nga njerez nje nuk per po qe se
        shume te trishtuar vjen
    """,
    "Estonian": """
        aga ei et inimesed inimestest ja kahju kui kurb lapsed ma mind mis mul nad need neist nii
        oli olen on see seda vaga
    """,
    "Celtic": """
        ac agus am an ar bhfuil bron ddim dw dwi ei eu fel fi go gyda hyn iawn mae maen mor na ni
        orm sin ta teimlo trist wedi y yn yr
    """,
    "Basque": """
        asko baina bat da dago dira dit du dut ere eta ez hau hori naiz nago oso pena zen
    """,
    "Cebuano": """
        akong ako ang dili gyud jud kaayo kay ko luoy man mga na nako nga ni og sa sila ug unta wala
    """,
}
