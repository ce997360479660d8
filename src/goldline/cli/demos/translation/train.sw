Basi huondoka mjini kila asubuhi.
Mkutano ulichelewa kwa sababu ya mvua.
Tulisubiri kwa saa moja.
Serikali imeahidi kujenga daraja.
Mvua zimechelewa mwaka huu.
Wakulima wanahitaji mbegu bora.
Barabara hii ni mbaya.
Wazee wameketi chini ya mti.
Duka jipya litafunguliwa kesho.
Daktari yuko hospitalini.
Watoto wanacheza nje.
Wagonjwa wanasubiri dawa.
Shule yetu iko mbali.
Mwalimu yuko darasani.
Wazazi wangu wanaishi kijijini.
Nitaanza kazi Jumatatu.
Bei ya sukari imeshuka.
Mama anauza viazi sokoni.
Ofisi hufungwa saa kumi jioni.
Mto ulikauka wakati wa kiangazi.
Wanawake wanaimba kanisani.
Kila familia ina shamba.
Timu yao ilishindwa jana.
Harusi itakuwa Jumamosi.
Wavuvi wanatengeneza mashua.
Napenda samaki wa kukaanga.
Osha mikono kwa sabuni.
Ongeza maji kidogo.
Pika maharagwe kwa saa mbili.
Sikulala vizuri jana usiku.
Mti huu ni mkubwa sana.
Nyumba yetu iko karibu na soko.
Nimenunua vitabu viwili.
Atarudi baada ya wiki mbili.
Wanafunzi wanafanya mtihani.
Babu yangu anafuga ng'ombe.
Kuna bustani nyuma ya shule.
Meza dawa mara mbili kwa siku.
Safari ilikuwa ndefu.
Tulifika nyumbani usiku.
Watu wengi walikuja mkutanoni.
Nipigie simu kesho.
Vijana wanatafuta kazi.
Mbuzi wanakula majani.
Anazungumza lugha mbili.
Nilisikia habari kwenye redio.
Una maswali yoyote?
Chai iko tayari.
