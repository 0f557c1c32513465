"""The primer: sentences with common kinds of mention marked as [text|kind]. Model-written and model-labelled."""

# ruff: noqa: E501

# For each group of kinds, the names of the labels that usually cover all of it.
BROADER_NAMES = {
    "first_name person politician musician actor director athlete writer scientist character": "person per pers people",
    "country city region": "gpe",
    "country city region landform building": "location loc place",
    "building": "facility fac",
    "company website media restaurant": "company corporation business",
    "party agency association team band": "group",
    "company website media restaurant party agency association university team band": "organisation organization org",
    "device vehicle goods software game": "product",
    "film show book album song": "work creative_work work_of_art",
    "election conflict tournament festival conference holiday": "event",
    "drug chemical": "chemical",
}
OTHER_NAMES = {
    "activity": "task",
    "anatomy": "body_part",
    "dish": "food",
    "drug": "medication medicine",
    "film": "movie",
    "journal": "magazine",
    "measure": "metric",
    "method": "algorithm",
    "money": "price",
    "musician": "singer musical_artist",
    "nationality": "norp",
    "party": "political_party",
    "protein": "gene",
    "scientist": "researcher",
    "writer": "author",
}

PRIMER_TEXT = """
[Anna|first_name] and [Mike|first_name] are coming over on [Friday|date], so I made [lasagne|dish].
Thanks [Priya|first_name], you are the best!
Happy birthday [Josh|first_name]!! Hope you have a Great Day
Dear [Emily|first_name], please call [Verizon|company] before [3 pm|time].
I told [carlos|first_name] about [breaking bad|show] and now he can't stop watching
[Ruth|first_name] works as a nurse at [Pfizer|company] in [Leeds|city].
[@sam_k92|username] haha yeah [Dave|first_name] said the same thing lol
RT [@newsdesk|username]: [Macron|politician] to meet [African|nationality] leaders in [Nairobi|city] [http://example.com/a7Xq2|url]
[@xo_lily|username] [@jdoe|username] omg I LOVE [Taylor Swift|musician] so much [#blessed|hashtag]
Just landed in [NYC|city]! Next stop [Times Square|building] [#tbt|hashtag] [https://example.org/Zk9fP|url]
RT [@CityUpdates|username]: Police Say Man Arrested After Crash Near [Heathrow Airport|building]
Win A Brand New [iPad|device] - Enter Now! [www.example.org|url] [#giveaway|hashtag]
[Toyota|company] Shares Fall As Sales Slow In [China|country] via [@MarketNotes|username]
ugh my [iphone|device] died again and [youtube|website] won't load
anyone else think [Toy Story 3|film] was way better than [Frozen|film]?
[LeBron|athlete] is killing it tonight, go [Lakers|team]! [#gameday|hashtag]
Can't wait to see [Coldplay|band] at [Wembley|building] on [Saturday|date] :)
listening to [wonderwall|song] by [oasis|band] on repeat
OMG [Jon Snow|character] is back in [Game of Thrones|show]?! No Way
stayed up all night playing [minecraft|game] with [tyler|first_name] and [ben|first_name]
Why does [Frodo|character] never listen to [Sam|character] about [Gollum|character]?
Merry [Christmas|holiday] from all of us in [Ohio|region]!
New video is up on [Instagram|website], check it out [example.com/shop|url]
[DiCaprio|actor] was so good in [Inception|film], give him the [Oscar|award] already
grabbed a [Big Mac|goods] and a [Coke|goods] at [McDonald's|company], Best Night Ever
God I hate Mondays. Mom says we are moving to [Florida|region]!
so [biden|politician] and the [democrats|party] are on tv again tbh
WTF is going on with [Samsung|company]? I paid [$900|money] for this [Galaxy S21|device]
RT [@BigTom77|username]: When You Realise It's Only [Tuesday|date] [#fail|hashtag]
[@mariposa|username] Yes!! Tell [Katie|first_name] and [Omar|first_name] I said hi
Good Morning Everyone! Have A Blessed [Sunday|date] [#love|hashtag]
BREAKING: [NASA|agency] CONFIRMS WATER ON [MARS|celestial_body]
Lmao [Drake|musician] really did that to [Rihanna|musician] on stage
i miss [chicago|city] so much, [texas|region] is way too hot
[Arsenal|team] vs [Chelsea|team] at [7:45|time], who you got?
[messi|athlete] > [ronaldo|athlete] and it's not even close
Follow Me And I'll Follow Back [@itsmedan|username] [#teamfollow|hashtag]
Netizens react as [BTS|band] tease a comeback on [Twitter|website]
Is [Stranger Things|show] still on [Netflix|website] or did they pull it?
got [Skyrim|game] and [Call of Duty|game] for my [Xbox|device], bye social life
Ok [Jess|first_name], but you owe me [Starbucks|company] [tomorrow|date]
The [red sox|team] blew it again smh. [Yankees|team] fans are loving this
Idk why [Steve|first_name] keeps saying [Darth Vader|character] is the hero of [Star Wars|film]
Top 10 Things To Do In [San Diego|city] This Summer [https://example.net/news/2041|url]
[Hannah|first_name] left her [Kindle|device] and her [AirPods|device] in the [Uber|website]
Sorry Mrs [Okafor|person], [Liam|first_name] will be late because the [Prius|vehicle] won't start.
Dr [Patel|person] has moved the meeting with [Olga|first_name] to [10:45|time] on [4 July|date].
We are hiring a software engineer and an accountant in [Toronto|city].
[Yuki|first_name], a retired teacher, asked her lawyer to read the lease by [noon|time].
The chief executive of [Siemens|company] spoke after the Prime Minister had left.
[Amelia Earhart|person] was born in [Atchison|city], [Kansas|region], in [1897|date].
[Florence Nightingale|person] nursed [British|nationality] soldiers during the [Crimean War|conflict].
[Steve Jobs|person] and [Steve Wozniak|person] founded [Apple|company] in [April 1976|date].
According to [Reuters|media], [Warren Buffett|person] gave [$4 billion|money] to charity.
[Frida Kahlo|person] married the painter [Diego Rivera|person] in [Mexico City|city].
Guests included [Oprah Winfrey|person], [Coco Chanel|person], [Walt Disney|person] and [Picasso|person].
His father, [Thomas Lincoln|person], was a farmer, and his mother was [Nancy Hanks|person].
[Neil Armstrong|person] and [Buzz Aldrin|person] landed while [Michael Collins|person] stayed in orbit.
[Rosa Parks|person] worked for the [NAACP|association] in [Montgomery|city], [Alabama|region].
[Marco Polo|person] crossed the [Gobi Desert|landform] to reach the court of [Kublai Khan|politician].
[Tony Blair|politician] led the [Labour Party|party] to victory in the [1997 general election|election].
In the [2021 German federal election|election], the [Christian Democratic Union|party] lost seats to the [Greens|party].
[Churchill|politician], [Roosevelt|politician] and [Stalin|politician] met at [Yalta|city] near the end of [World War II|conflict].
President [Barack Obama|politician] told the [Senate|agency] that the [United States|country] would stay in [NATO|agency].
He served under [Indira Gandhi|politician] as a member of the [Indian National Congress|party] for [Kerala|region].
[Nelson Mandela|politician] and the [African National Congress|party] won the [1994 South African general election|election].
She was defeated at the [2015 Canadian federal election|election] but returned in [2019|date].
Senator [Edward M. Kennedy|politician] of [Massachusetts|region] voted for the [Civil Rights Act of 1964|law].
The coalition joined [Likud|party], [Shas|party] and the [National Religious Party|party].
[Angela Merkel|politician] succeeded [Gerhard Schröder|politician] of the [Social Democratic Party of Germany|party] ([SPD|party]).
[Sinn Féin|party] and the [Ulster Unionist Party|party] both backed the [Good Friday Agreement|law].
The [Republican|party] nominee, [Ronald Reagan|politician], beat [Jimmy Carter|politician] in the [1980 presidential election|election].
[Jacinda Ardern|politician] met [Shinzo Abe|politician] in [Tokyo|city] before the [G20 summit|conference].
The [Kenyan|nationality] government asked the [United Nations|agency] and the [Red Cross|association] for help.
The [European Commission|agency] questioned [Google|website] about the [GDPR|law], the [BBC|media] said.
The [Supreme Court|agency] ruled that the [First Amendment|law] protects the [New York Times|media].
The [Treaty of Versailles|law] took [Alsace|region] from the [German Empire|country].
[Amnesty International|association], [Oxfam|association] and [Human Rights Watch|association] wrote to the [Ministry of Defence|agency].
The [FBI|agency] and the [Department of Justice|agency] declined to comment to [CNN|media].
The [Federal Reserve|agency] and the [International Monetary Fund|agency] ([IMF|agency]) expect slower growth in [Europe|region].
The [Ottoman Empire|country] lost [Syria|country] and [Iraq|country] after the [First World War|conflict].
The [Battle of Hastings|conflict] ended [Anglo-Saxon|nationality] rule in [England|country].
During the [Cuban Missile Crisis|conflict], the [Soviet Union|country] withdrew its ships from the [Caribbean Sea|landform].
Many [Irish|nationality] and [Italian|nationality] families were [Catholic|nationality], while their neighbours were [Jewish|nationality].
The [French Revolution|conflict] and the [Great Depression|conflict] are both on the exam.
[Aretha Franklin|musician] recorded [Respect|song] for [Atlantic Records|company] in [New York|city].
[Pink Floyd|band] released [The Dark Side of the Moon|album] ([1973|date]) and [Wish You Were Here|album] ([1975|date]).
Their sound mixes [reggae|genre], [punk rock|genre] and [rhythm and blues|genre].
[Miles Davis|musician] played [trumpet|instrument] and [Bill Evans|musician] played [piano|instrument] on [Kind of Blue|album].
The single [Jolene|song] has been covered by [Miley Cyrus|musician] and [The White Stripes|band].
Influences include [heavy metal|genre] acts such as [Black Sabbath|band], [Iron Maiden|band] and [Metallica|band].
[Radiohead|band] headlined the [Glastonbury Festival|festival], closing with "[Karma Police|song]".
[Nina Simone|musician] sang at [Carnegie Hall|building] and the [Montreux Jazz Festival|festival].
The hits [Dancing Queen|song], [Knowing Me, Knowing You|song] and [Money, Money, Money|song] appear on [Arrival|album].
[Adele|musician] won the [Grammy Award for Album of the Year|award] for her second album, [21|album].
The band's guitarist, [Brian May|musician], wrote [We Will Rock You|song] for [Queen|band].
He learned [violin|instrument], [drums|instrument] and [electric guitar|instrument], and later took up the [sitar|instrument].
[Hip hop|genre] grew out of [funk|genre] and [disco|genre], much as [bossa nova|genre] grew out of [samba|genre].
[Fleetwood Mac|band] followed [Rumours|album] with the double album [Tusk|album].
[Yo-Yo Ma|musician] played [Bach|musician] on the [cello|instrument] with the [Berlin Philharmonic|band].
[Bob Dylan|musician]'s song [Like a Rolling Stone|song] opens [Highway 61 Revisited|album].
[Tom Hanks|actor] and [Robin Wright|actor] star in [Forrest Gump|film], based on a novel by [Winston Groom|writer].
[The Godfather|film] received the [Academy Award for Best Picture|award] and five [Golden Globes|award].
The cast also features [Meryl Streep|actor], [Denzel Washington|actor], [Judi Dench|actor] and [Jackie Chan|actor].
[Steven Spielberg|director] directed [Jaws|film], [Jurassic Park|film] and [Raiders of the Lost Ark|film].
[Parasite|film] took the [Palme d'Or|award] at the [Cannes Film Festival|festival].
show me a comedy with [will smith|actor] from the [1990s|date], like [men in black|film]
[Doctor Who|show] airs on [BBC One|media] every [Saturday|date] at [7 pm|time].
[Benedict Cumberbatch|actor] plays [Sherlock Holmes|character], and [Martin Freeman|actor] plays [Watson|character].
[Homer|character] and [Marge|character] have been on [The Simpsons|show] for longer than [Friends|show] and [Seinfeld|show] ran.
[HBO|media] and [NBC|media] shared most of this year's [Emmy Awards|award].
[Leo Tolstoy|writer] wrote [War and Peace|book] and [Anna Karenina|book] at his estate near [Tula|city].
The novel [Things Fall Apart|book] was translated into [Spanish|language], [Arabic|language] and [Swahili|language].
[Toni Morrison|writer] won the [Pulitzer Prize|award] for [Beloved|book], and later the [Nobel Prize in Literature|award].
Critics compare her with [Virginia Woolf|writer], [Kafka|writer] and [Gabriel García Márquez|writer].
[J. R. R. Tolkien|writer] read [The Hobbit|book] to [C. S. Lewis|writer] in [Oxford|city].
In [Hamlet|book], [Shakespeare|writer] has [Ophelia|character] drown offstage.
He wrote [science fiction|genre], [poetry|genre] and one [detective novel|genre].
[Nintendo|company] will release [The Legend of Zelda|game] for the [Switch|device] before [Easter|holiday].
[Tetris|game] sold more copies on the [Game Boy|device] than [Super Mario Land|game] did.
[Real Madrid|team] beat [Bayern Munich|team] 3-1 in the [Champions League|tournament] on [Wednesday|date].
[Tom Brady|athlete] joined the [Tampa Bay Buccaneers|team] and won the [Super Bowl|tournament] again.
[Usain Bolt|athlete] of [Jamaica|country] won at the [2012 Summer Olympics|tournament], ahead of [Yohan Blake|athlete].
[Serena Williams|athlete] and [Federer|athlete] both reached the final at [Wimbledon|tournament].
[FIFA|association] held the [World Cup|tournament] in [Qatar|country], and [UEFA|association] held [Euro 2016|tournament] in [France|country].
The [Cubs|team] host the [Dodgers|team] at [Wrigley Field|building] at [1:20 pm|time].
[Marie Curie|scientist] studied [physics|field] at the [University of Paris|university] under [Gabriel Lippmann|scientist].
[Francis Crick|scientist] and [James Watson|scientist] relied on [X-ray diffraction|method] by [Rosalind Franklin|scientist].
Researchers at [MIT|university] and [Stanford University|university] presented the results at [SIGGRAPH|conference].
She is a professor of [computer science|field] and [linguistics|field], and a fellow of the [Royal Society|association].
We used [linear regression|method] and [Monte Carlo simulation|method] to estimate the [standard deviation|measure].
In [epidemiology|field], the [odds ratio|measure] is often reported beside the [relative risk|measure].
The [Symposium on Theory of Computing|conference] ([STOC|conference]) is run by the [Association for Computing Machinery|association].
[Alan Turing|scientist], [Claude Shannon|scientist] and [John von Neumann|scientist] shaped [information theory|field] and [artificial intelligence|field].
The [fast Fourier transform|method] ([FFT|method]) is used in [image compression|activity] and [noise reduction|activity].
[Dynamic programming|method] solves [sequence alignment|activity] and [route planning|activity] exactly.
Applications include [fraud detection|activity], [weather forecasting|activity] and [drug discovery|activity].
The test has high [sensitivity|measure] but a poor [signal-to-noise ratio|measure] and a large [error rate|measure].
[Einstein|scientist] argued with [Niels Bohr|scientist] about [quantum mechanics|field] at the [Solvay Conference|conference].
[Donald E. Knuth|scientist] left the [California Institute of Technology|university] and later received the [Turing Award|award].
She spoke at the [International Congress of Mathematicians|conference] and won the [Fields Medal|award].
He has degrees in [economics|field] from [Harvard|university] and in [civil engineering|field] from [ETH Zurich|university].
[Quicksort|method] and [binary search|method] are taught before [Newton's method|method].
[Gross domestic product|measure] and [life expectancy|measure] rose in [Vietnam|country], [India|country] and [Bangladesh|country].
The library is written in [Python|programming_language] and [C++|programming_language], and runs on [Linux|software] and [Windows 10|software].
How do I call [Rust|programming_language] from [JavaScript|programming_language] in [Firefox|software]?
After updating [Android|software], my [Fitbit|device] no longer connects.
Bindings exist for [Java|programming_language], [Perl|programming_language], [Ruby|programming_language] and [Fortran|programming_language].
I export from [PostgreSQL|software] to [Excel|software], then edit the charts in [Photoshop|software].
Ask [Alexa|software] or [Google Maps|software], or just message me on [WhatsApp|software].
The [MacBook Pro|device] costs [£1,999|money], about twice as much as the [ThinkPad X1|device].
[Microsoft|company] bought [LinkedIn|website] for [$26 billion|money], [Bloomberg|media] reported.
[IBM|company], [Intel|company] and [Goldman Sachs|company] all have offices in [Dublin|city].
[Walmart|company] and [Amazon|website] cut prices, and [Tesco|company] soon followed.
I found it on [eBay|website] and paid [45 euros|money] through [PayPal|website].
[Facebook|website] is down and everyone is on [TikTok|website] complaining
[The Guardian|media], [Le Monde|media] and [Al Jazeera|media] covered the strike at [Ryanair|company].
The [Honda Civic|vehicle] is cheaper to run than the [Ford Mustang|vehicle].
[Lufthansa|company] replaced the [Boeing 747|vehicle] with the [Airbus A350|vehicle] on flights to [São Paulo|city].
Is [Pepsi|goods] better with [Doritos|goods] or [Oreos|goods]? They sell both at [Costco|company].
he spent it all on [lego|goods], [red bull|goods] and a pair of [Air Jordans|goods]
[Voyager 2|vehicle] flew past [Jupiter|celestial_body], [Saturn|celestial_body] and [Neptune|celestial_body].
[Sirius|celestial_body] is brighter than [Betelgeuse|celestial_body], and both lie in the [Milky Way|celestial_body].
The [Andes|landform] separate [Chile|country] from [Argentina|country].
From [Denver|city] we drove through [Utah|region] to the [Grand Canyon|landform].
The [Nile|landform] flows from [Lake Victoria|landform] through [Sudan|country] and [Egypt|country].
It is popular in [South Korea|country], [New Zealand|country], the [UK|country] and much of [Southeast Asia|region].
Flights from [Mumbai|city] to [Cape Town|city] and [Los Angeles|city] were cancelled on [12 March 2020|date].
The district covers [Orange County|region] and parts of [Southern California|region].
He was born in [Glasgow|city], [Scotland|country], and grew up in [Perth|city], [Western Australia|region].
We saw the [Eiffel Tower|building] and the [Louvre|building], then took the train to [Berlin|city].
Meet me at [Grand Central Station|building], and we'll walk up [Fifth Avenue|building] to [Central Park|building].
going to [disneyland|building] for [halloween|holiday] then [vegas|city] for [new year's eve|holiday]
[Oktoberfest|festival] and [Coachella|festival] draw bigger crowds than [Comic-Con|festival].
Shops close early during [Ramadan|holiday], [Diwali|holiday] and [Thanksgiving|holiday].
Most [Dutch|nationality] students also speak [English|language] and [German|language].
The [American|nationality] and [Japanese|nationality] teams signed a contract in [Mandarin|language] and [French|language].
Patients with [type 2 diabetes|disease] or [hypertension|disease] were given [metformin|drug].
My doctor switched me from [ibuprofen|drug] to [prednisone|drug] for my [rheumatoid arthritis|disease].
[Aspirin|drug] and [warfarin|drug] raise the risk of [gastric bleeding|disease].
[Malaria|disease], [tuberculosis|disease] and [COVID-19|disease] are tracked by the [World Health Organization|agency].
[Penicillin|drug] cures [pneumonia|disease] but does nothing for [influenza|disease] or [asthma|disease].
Mutations in [BRCA1|protein] and [p53|protein] are linked to [breast cancer|disease].
[Haemoglobin|protein] binds [oxygen|chemical], and [amylase|protein] breaks [starch|chemical] down.
Levels of [interleukin-6|protein] and [TNF-alpha|protein] were measured by [mass spectrometry|method].
[Sulfuric acid|chemical] reacts with [calcium carbonate|chemical] to give [carbon dioxide|chemical].
Dissolve the [sodium chloride|chemical] in [ethanol|chemical], away from any [ammonia|chemical].
The [red fox|species] and the [golden eagle|species] are found throughout [Siberia|region].
[Escherichia coli|species] and [Drosophila melanogaster|species] are easier to keep than the [honey bee|species].
The [pad thai|dish] was cold but the [sushi|dish] was worth the [twenty dollars|money].
any place near [brooklyn|region] that does [tacos|dish] or [fish and chips|dish] after [midnight|time]
We ordered [chicken curry|dish], a [Caesar salad|dish] and two slices of [apple pie|dish].
The paper appeared in [Nature|journal], and a reply followed in [Physical Review Letters|journal] and [The Lancet|journal].
[General relativity|theory], [plate tectonics|theory] and [natural selection|theory] were all doubted at first.
The pain spread from her [lower back|anatomy] to the [left knee|anatomy], but the [liver|anatomy] and [kidneys|anatomy] were normal.
He had [chemotherapy|treatment], then a [hip replacement|treatment] and months of [physiotherapy|treatment].
is there a cheap [thai|cuisine] or [mexican|cuisine] place, or shall we do [indian|cuisine] again
We skipped [Burger King|restaurant] and [Pizza Hut|restaurant] and ate at [Luigi's Trattoria|restaurant].
Before entering parliament, [Clement Attlee|politician] lectured at the [London School of Economics|university] and served as mayor of [Stepney|city].
The [Liberal Party of Australia|party] and the [National Party|party] lost office at the [2007 Australian federal election|election], when [Kevin Rudd|politician] defeated [John Howard|politician].
Five groups cleared the threshold: [Civic Platform|party], [Law and Justice|party], the [Polish People's Party|party], the [Democratic Left Alliance|party] and [Palikot's Movement|party].
She held the seat in the [1983 United Kingdom general election|election] and the [1987 United Kingdom general election|election], then retired to [Devon|region].
Candidates for the [Democratic|party] nomination included [Hillary Clinton|politician], [Bernie Sanders|politician], [Martin O'Malley|politician] and [Jim Webb|politician].
The campaign was endorsed by the actors [George Clooney|actor] and [Julia Roberts|actor], the singer [Bruce Springsteen|musician] and the novelist [Stephen King|writer].
The [Campaign for Nuclear Disarmament|association] and the [Anti-Apartheid Movement|association] both lobbied the [Foreign Office|agency].
Support came from the [National Rifle Association|association], the [Chamber of Commerce|association] and the [Heritage Foundation|association], while the [American Civil Liberties Union|association] objected.
After the [Spanish Civil War|conflict], [Francisco Franco|politician] banned the [Spanish Socialist Workers' Party|party] and the [General Union of Workers|association].
The [Communist|nationality] and [Socialist|nationality] deputies walked out, and the [Catholic|nationality] centre voted with the [Italian|nationality] government.
[Otto von Bismarck|politician] united [Prussia|country], [Bavaria|region] and [Saxony|region] after the [Franco-Prussian War|conflict].
The [Kingdom of Hungary|country], the [Russian Empire|country] and the [Republic of Venice|country] sent envoys to [Constantinople|city].
He stood for the [New Democratic Party|party] in [Winnipeg North|region] at the [2011 federal election|election] and came second to the [Liberal|party] candidate.
In the [European Parliament|agency] the party sits with the [Alliance of Liberals and Democrats for Europe|party] ([ALDE|party]).
The [Congress of Vienna|conference] and the [Paris Peace Conference|conference] each redrew the borders of [Poland|country].
Protests during the [Arab Spring|conflict] forced out [Hosni Mubarak|politician], and the [Muslim Brotherhood|association] won the [2012 Egyptian presidential election|election].
[Lula da Silva|politician] of the [Workers' Party|party] named [Dilma Rousseff|politician] to lead the [Ministry of Mines and Energy|agency].
A film about the scandal starred [Robert Redford|actor], [Dustin Hoffman|actor] and [Jason Robards|actor], but [Richard Nixon|politician] appears only on television.
The governor's wife, [Maria Shriver|person], is a daughter of [Eunice Kennedy|person] and worked for [NBC News|media].
Among the mourners were the journalist [Walter Cronkite|person], the preacher [Billy Graham|person] and former senator [Bob Dole|politician].
The [Bharatiya Janata Party|party] ([BJP|party]) took [Uttar Pradesh|region] and [Gujarat|region] in the [2014 Indian general election|election].
The [October Revolution|conflict] brought [Lenin|politician], [Trotsky|politician] and the [Bolsheviks|party] to power in [Petrograd|city].
Observers from the [African Union|agency], the [Commonwealth of Nations|agency] and the [Carter Center|association] watched the count in [Harare|city].
The [Maastricht Treaty|law] was rejected in a [Danish|nationality] referendum, then accepted after the [Edinburgh Agreement|law].
He sat in the [House of Representatives|agency] for [Illinois|region] until he lost the [1994 midterm elections|election].
[Fianna Fáil|party], [Fine Gael|party] and the [Green Party|party] agreed that [Micheál Martin|politician] would go first.
The [Red Army|agency] and the [Wehrmacht|agency] fought the [Battle of Stalingrad|conflict] on the banks of the [Volga|landform].
The [September 11 attacks|conflict] led [Congress|agency] to pass the [Patriot Act|law] and to create the [Department of Homeland Security|agency].
[Buddhist|nationality], [Hindu|nationality] and [Muslim|nationality] leaders met [Tamil|nationality] and [Sinhalese|nationality] officials in [Colombo|city].
The [Trades Union Congress|association] and the [Fabian Society|association] helped to found the [Labour Representation Committee|party].
[Joni Mitchell|musician] followed [Ladies of the Canyon|album] with [Blue|album], which holds the songs [River|song] and [A Case of You|song].
Their best-known singles are [Paint It Black|song], [Honky Tonk Women|song], [Brown Sugar|song] and [Start Me Up|song].
The group toured with [Pearl Jam|band], [Soundgarden|band] and [Alice in Chains|band], and opened twice for [Neil Young|musician].
The record draws on [delta blues|genre], [gospel music|genre], [bluegrass|genre] and a little [psychedelic rock|genre].
The line-up was [Robert Plant|musician] on [vocals|instrument], [Jimmy Page|musician] on [guitar|instrument] and [John Bonham|musician] on [drums|instrument].
He has won three [Brit Awards|award], two [American Music Awards|award] and the [Grammy Award for Best Male Pop Vocal Performance|award].
She was inducted into the [Rock and Roll Hall of Fame|award] and received a [Kennedy Center Honor|award] in [2011|date].
The tour called at [Madison Square Garden|building] in [New York City|city], the [Royal Albert Hall|building] in [London|city] and the [Budokan|building] in [Tokyo|city].
[Sweden|country] won the [Eurovision Song Contest 1974|tournament] with [Waterloo|song], sung by [ABBA|band].
The video, directed by [Spike Jonze|director], features the actor [Christopher Walken|actor].
The song reached number one on the [Billboard Hot 100|journal] and was named single of the year by [Rolling Stone|journal] and [NME|journal].
They left [Motown|company] for [Columbia Records|company], and the [Recording Industry Association of America|association] certified the album gold.
[Kendrick Lamar|musician] worked with [Dr. Dre|musician], [Thundercat|musician] and [Snoop Dogg|musician] on [To Pimp a Butterfly|album].
Three albums came in four years: [Kill 'Em All|album], [Ride the Lightning|album] and [Master of Puppets|album].
She had further hits with [I Will Always Love You|song], [How Will I Know|song] and a cover of [I'm Every Woman|song].
[Emerson, Lake & Palmer|band], [Yes|band] and [King Crimson|band] brought [classical music|genre] and [jazz|genre] into [progressive rock|genre].
The [accordion|instrument], the [fiddle|instrument] and the [five-string banjo|instrument] are common in [folk|genre] and [country|genre] bands.
He studied [oboe|instrument] and [harpsichord|instrument] at the [Juilliard School|university] before joining the [Boston Symphony Orchestra|band].
They played [Lollapalooza|festival], the [Reading and Leeds Festivals|festival] and [Rock in Rio|festival] in one summer.
[Techno|genre], [house music|genre] and [drum and bass|genre] filled the clubs, while [Kraftwerk|band] and [Depeche Mode|band] filled the stadiums.
On the track [Under Pressure|song], from the album [Hot Space|album], [Freddie Mercury|musician] shares the lead with [David Bowie|musician].
[Siouxsie and the Banshees|band] and [The Cure|band] are usually filed under [post-punk|genre] or [gothic rock|genre].
The musical [West Side Story|show], with a score by [Leonard Bernstein|musician], won two [Tony Awards|award].
[Willie Nelson|musician], [Patsy Cline|musician] and [Hank Williams|musician] are honoured by the [Country Music Association|association] in [Nashville|city].
Her debut, [Songs in A Minor|album] ([2001|date]), gave her the single [Fallin'|song] and the award for [Best New Artist|award].
[Geoffrey Hinton|scientist], [Yoshua Bengio|scientist] and [Yann LeCun|scientist] are known for their work on [deep learning|field] and [neural networks|method].
Common classifiers include [decision trees|method], [logistic regression|method], [support vector machines|method] and the [k-nearest neighbors algorithm|method].
The system does [speech recognition|activity], [machine translation|activity] and [text summarization|activity] on the phone itself.
Results are given as [precision|measure], [recall|measure] and [mean squared error|measure] ([MSE|measure]).
[Computer vision|field] borrows from [signal processing|field], [statistics|field] and [cognitive science|field].
The work was shown at the [International Conference on Software Engineering|conference] ([ICSE|conference]) and at the [USENIX Security Symposium|conference].
She is a member of the [Institute of Electrical and Electronics Engineers|association] ([IEEE|association]) and the [American Mathematical Society|association].
[Dennis Ritchie|scientist] wrote [C|programming_language] and, with [Ken Thompson|scientist], [Unix|software] at [Bell Labs|company].
The toolkit has interfaces for [R|programming_language], [Julia|programming_language] and [MATLAB|programming_language], and works with [TensorFlow|software] and [Apache Spark|software].
Weights are found by [gradient descent|method], or by [maximum likelihood estimation|method] when the [loss function|measure] allows it.
A [Kalman filter|method] or a [hidden Markov model|method] ([HMM|method]) can be used for [object tracking|activity].
The [Spitzer Space Telescope|device] and the [Mars Exploration Rover|vehicle] were both run by the [Jet Propulsion Laboratory|agency].
[Siri|software], [Google Assistant|software] and other [voice assistants|device] depend on [natural language processing|field].
[Industrial robots|device] from [KUKA|company] and [Fanuc|company] do [spot welding|activity] and [visual inspection|activity].
[Edsger Dijkstra|scientist] taught at the [Eindhoven University of Technology|university] and the [University of Texas at Austin|university].
[Public-key cryptography|field] rests on [integer factorization|activity] being hard, which [Shor's algorithm|method] would change.
[Latency|measure] fell by half, while [throughput|measure] and the [cache hit rate|measure] stayed level.
Data goes out as [JSON|software] or [XML|software] over [HTTP|software], under the [GNU General Public License|law].
[Principal component analysis|method] ([PCA|method]) and [k-means clustering|method] are the usual first steps in [data mining|field].
The chess match between [Garry Kasparov|athlete] and [Deep Blue|device] was promoted by [IBM|company] and reported by [Steven Levy|person].
The company was started by [Larry Page|person] and [Sergey Brin|person], with money from the investor [Andy Bechtolsheim|person].
[Face recognition|activity], [spam filtering|activity] and [information retrieval|activity] are judged by their [false positive rate|measure] and [accuracy|measure].
[Bayes' theorem|theory] and the [central limit theorem|theory] are covered before the [normal distribution|theory] is used.
[Genetic algorithms|method] and [simulated annealing|method] suit [scheduling|activity] problems in [operations research|field].
The [Association for Computational Linguistics|association] and the [Society for Neuroscience|association] each hold an annual meeting.
[Linus Pauling|scientist] won the [Nobel Prize in Chemistry|award], the [Davy Medal|award] and the [National Medal of Science|award].
[Ernest Rutherford|scientist], [James Chadwick|scientist] and [J. J. Thomson|scientist] all worked at the [Cavendish Laboratory|university] in [Cambridge|city].
[DNA polymerase|protein] and [RNA helicase|protein] need [magnesium|chemical] and [adenosine triphosphate|chemical] ([ATP|chemical]).
The catalyst turns [nitrogen|chemical] and [hydrogen|chemical] into [ammonia|chemical], and is poisoned by [hydrogen sulfide|chemical].
[Ceres|celestial_body], [4 Vesta|celestial_body] and [2 Pallas|celestial_body] orbit between [Mars|celestial_body] and [Jupiter|celestial_body].
[Cassini|vehicle] photographed [Titan|celestial_body] and [Enceladus|celestial_body] and carried a probe from the [European Space Agency|agency].
Her papers in the [Journal of Biological Chemistry|journal], [Cell|journal] and [Science|journal] concern [insulin receptor|protein] signalling.
[Molecular biology|field], [biochemistry|field] and [population genetics|field] are taught at the [University of Edinburgh|university].
[Maxwell's equations|theory] and the [second law of thermodynamics|theory] survived the arrival of [quantum field theory|theory].
He was elected to the [National Academy of Sciences|association], the [Royal Swedish Academy of Sciences|association] and the [American Philosophical Society|association].
[Cytochrome P450|protein] oxidises [caffeine|chemical], and [alcohol dehydrogenase|protein] turns [methanol|chemical] into [formaldehyde|chemical].
Alloys of [copper|chemical], [zinc|chemical] and [titanium|chemical] were examined by [electron microscopy|method] and [gas chromatography|method].
[Edwin Hubble|scientist] measured the distance to the [Andromeda Galaxy|celestial_body] from [Mount Wilson Observatory|building].
[Arabidopsis thaliana|species], [zebrafish|species] and the [house mouse|species] serve as models in [developmental biology|field].
The [humpback whale|species] feeds on [Antarctic krill|species] in the [Southern Ocean|landform].
A [randomised controlled trial|method] found lower [blood pressure|measure] and a lower [body mass index|measure] after a year.
[Charles Dickens|writer] published [Great Expectations|book] and [A Tale of Two Cities|book] in his magazine [All the Year Round|journal].
Her poems [Daddy|book] and [Lady Lazarus|book] were collected by [Ted Hughes|writer] in [Ariel|book].
[Margaret Atwood|writer] won the [Booker Prize|award] for [The Blind Assassin|book] and the [Arthur C. Clarke Award|award] for [The Handmaid's Tale|book].
His stories ran in [The New Yorker|journal], [Harper's Magazine|journal] and [The Paris Review|journal].
[Magic realism|genre], [satire|genre] and the [historical novel|genre] meet in [Midnight's Children|book].
He translated [Homer|writer], [Dante|writer] and [Goethe|writer] from [Greek|language], [Italian|language] and [German|language].
[Elizabeth Bennet|character] refuses [Mr Collins|character] long before she accepts [Darcy|character].
She read from [The Waste Land|book] at the [Hay Festival|festival] and the [Frankfurt Book Fair|festival].
[Mary Shelley|writer], daughter of the philosopher [William Godwin|writer], began [Frankenstein|book] beside [Lake Geneva|landform].
The trilogy consists of [Foundation|book], [Foundation and Empire|book] and [Second Foundation|book], and won a [Hugo Award|award].
[Penguin Books|company] and [Faber and Faber|company] both bid, and [PEN International|association] defended the author.
His patron, [Lorenzo de' Medici|politician], also paid the painters [Botticelli|person] and [Michelangelo|person].
[Akira Kurosawa|director] cast [Toshiro Mifune|actor] in [Rashomon|film], [Seven Samurai|film] and [Yojimbo|film].
She was nominated for the [BAFTA Award for Best Actress|award] and a [Screen Actors Guild Award|award] for [The Queen|film].
[Warner Bros.|company] showed [The Dark Knight|film] early, and [Heath Ledger|actor]'s [Joker|character] drew the headlines.
what is that [horror|genre] movie where [jack nicholson|actor] goes mad in a hotel
find a [romantic comedy|genre] directed by [nora ephron|director] with [meg ryan|actor] in it
[The Sopranos|show], [The Wire|show] and [Mad Men|show] were all praised by [Variety|journal].
The voices are by [Eddie Murphy|actor], [Cameron Diaz|actor], [Mike Myers|actor] and [John Lithgow|actor].
[Spirited Away|film] shared the [Golden Bear|award] at the [Berlin International Film Festival|festival] in [2002|date].
[Harry|character], [Ron|character] and [Hermione|character] are funnier in the books, and so is [Snape|character]
[Manchester United|team] signed [Eric Cantona|athlete] from [Leeds United|team] for [£1.2 million|money] in [November 1992|date].
[Sachin Tendulkar|athlete] made 98 as [India|team] beat [Pakistan|team] at the [2003 Cricket World Cup|tournament].
The [Boston Celtics|team] lead the [NBA|association] standings, two games ahead of the [Milwaukee Bucks|team].
[Lewis Hamilton|athlete] won the [Monaco Grand Prix|tournament] for [Mercedes|team], with [Sebastian Vettel|athlete] second.
[Nadal|athlete] withdrew from the [Australian Open|tournament] with an injured [wrist|anatomy], his coach said on [Monday|date].
The [International Olympic Committee|association] chose [Brisbane|city] over [Doha|city] and [Budapest|city].
[Packers|team] up 21-7 on the [Bears|team] at the half, [Rodgers|athlete] looks unreal
[General Motors|company] said on [Thursday|date] that it would close its plant in [Oshawa|city], [Ontario|region], saving [$6 billion|money].
Shares of [Nestlé|company], [Unilever|company] and [Procter & Gamble Co.|company] fell in [Zurich|city] and [London|city].
The [Securities and Exchange Commission|agency] ([SEC|agency]) accused [Elon Musk|person] of misleading investors in [Tesla|company].
[Deutsche Bank AG|company] reported a higher [operating margin|measure] but weaker [earnings per share|measure] for [the third quarter|date].
[OPEC|agency] ministers from [Saudi Arabia|country], [Iran|country] and [Nigeria|country] meet in [Vienna|city] [next week|date].
[Tim Cook|person] showed the [iPhone 15 Pro|device] and the [Apple Watch|device], priced from [$399|money].
[Sony|company]'s [PlayStation 5|device] outsold the [Xbox Series X|device], the [Financial Times|media] and [CNBC|media] said.
Under the [Sherman Act|law], the [Federal Trade Commission|agency] sued [Meta Platforms, Inc.|company] in [Washington|city].
The tenant, [Karen Doyle|person], shall pay [1,250 pounds|money] to [Barclays Bank plc|company] by [1 February 2022|date].
The patient had [chest pain|disease], [nausea|disease] and [shortness of breath|disease], and was started on [heparin|drug] and [atorvastatin|drug].
[Cisplatin|drug] may cause [acute renal failure|disease], and [haloperidol|drug] may cause [tardive dyskinesia|disease].
[Parkinson's disease|disease] is treated with [levodopa|drug] or, later, with [deep brain stimulation|treatment].
An [MRI scan|treatment] of the [brain|anatomy] and [spinal cord|anatomy] suggested [multiple sclerosis|disease] ([MS|disease]).
Rats given [morphine|drug] or [cocaine|drug] had fewer [seizures|disease] than those given [lithium carbonate|drug].
After [coronary bypass surgery|treatment] he developed [atrial fibrillation|disease] and an infection of the [right lung|anatomy].
[Trastuzumab|drug] blocks [HER2|protein], much as [gefitinib|drug] blocks the [epidermal growth factor receptor|protein].
took two [tylenol|drug] for this [migraine|disease] and my [stomach|anatomy] still hurts
The [Food and Drug Administration|agency] approved the [Moderna|company] vaccine, and the [Mayo Clinic|association] began giving it in [December|date].
[Staphylococcus aureus|species] that resists [methicillin|drug] often yields to [vancomycin|drug].
The village lies in [Kent|region], 12 miles from [Canterbury|city], where the [River Stour|landform] meets the [North Sea|landform].
[Mount Kilimanjaro|landform] and [Serengeti National Park|landform] bring most visitors to [Tanzania|country].
The line runs from [Union Station|building] through [Baltimore|city], [Philadelphia|city] and [Newark|city], [New Jersey|region].
They have offices in [Spain|country], [Portugal|country], the [Netherlands|country], [Singapore|country] and the [United Arab Emirates|country].
The [Sydney Opera House|building], the [Taj Mahal|building] and [St Paul's Cathedral|building] are lit for the occasion.
The range reaches from [British Columbia|region] to [New Mexico|region], and is the longest in [North America|region].
book a flight from [boston|city] to [san francisco|city] on [delta|company] for [next tuesday|date] at [9 am|time]
does [olive garden|restaurant] have [gluten free pasta|dish], and is it open until [11 pm|time]
find me a [vietnamese|cuisine] or [korean|cuisine] restaurant with good [noodle soup|dish] under [15 dollars|money]
[Noma|restaurant] serves [smoked eel|dish], while [The Fat Duck|restaurant] is known for [snail porridge|dish].
The [ramen|dish] at [Wagamama|restaurant] was salty, though [Nick|first_name] liked his [dumplings|dish] and [cheesecake|dish].
how far is the nearest [taco bell|restaurant] or [dunkin donuts|restaurant]
My [Dell XPS 13|device] freezes whenever [Chrome|software] and [Slack|software] are open under [Ubuntu 22.04|software].
Swapped the [Nikon D750|device] for a [GoPro|device], and I edit in [Final Cut Pro|software] now
The [Jeep Wrangler|vehicle] drinks fuel, so [Rachel|first_name] is looking at a [Nissan Leaf|vehicle] or a [VW Golf|vehicle].
[Fortnite|game] is fine but [Halo 3|game] and [World of Warcraft|game] were my whole childhood
[@coffee_and_code|username] wait is [Matt|first_name] coming too?? [Zoe|first_name] said he was in [Vancouver|city]
RT [@DailyBuzz|username]: [Beyoncé|musician] And [Jay-Z|musician] Spotted In [Paris|city] [http://example.com/p0Lm3|url]
why is [trump|politician] trending again, what did [fox news|media] say
Don't Forget To Vote! Polls Close At [8pm|time] [#Election|hashtag] [@nina1985|username]
Lol Yeah Right. Dude, That Is Not How It Works
Watching [The Office|show] with Grandma [Jean|first_name] and she loves [Dwight|character]
[kanye|musician] dropped [Graduation|album] when i was in school, [Stronger|song] still goes hard
Thank you [Jesus|person] it's [Friday|date]! Off to [Miami Beach|city] with the [Marlins|team] fans
Earthquake Hits Northern [Japan|country], No Tsunami Warning Issued [https://example.org/q8Rt|url] [#news|hashtag]
[@AlexM_|username] nah [Spotify|website] is better, [Apple Music|software] keeps crashing on my [Pixel|device]
Hi [Andy|first_name], [Sofia|first_name] from [Deloitte|company] asked whether [Kwame|first_name] could join at [2:30|time]. Regards, [Mei|first_name]
RT [@ItsKayla|username]: Some People Will Never Change And That's OK
[@dan_the_man|username] [@Lou88|username] Hahaha same here bro, see u [tonight|date]
Free Shipping On All Orders Over [$50|money] [Today|date] Only! [https://example.com/Vb31|url] [#sale|hashtag]
I Just Uploaded A Photo [http://example.net/x9Kd|url]
ikr, [Chris|first_name] and [Megan|first_name] were SO loud on the bus
[@GreenLeafCafe|username] Thanks For The Follow! [#smallbiz|hashtag] [#coffee|hashtag]
Nope. Not Happening, NO CHANCE
Man Charged Over [Manchester|city] Nightclub Fire, Court Hears [http://example.org/T4mQ|url]
Edit: Thanks for the gold! Also [Jake|first_name] was right, it's a [Honda|company] not a [Kia|company]
Pretty sure [Batman|character] beats [Superman|character] if he has time to plan, IMO
Does [Canada|country] really get colder than [Russia|country]? My [American|nationality] friend says so
RT [@sportsfan_22|username]: [Liverpool|team] sign [Salah|athlete] for another two years [#YNWA|hashtag]
Our [borscht|dish] came lukewarm, and the [schnitzel|dish] was dry.
Her [paella|dish] takes all afternoon, but her [falafel|dish] takes ten minutes.
The [ceviche|dish] in [Lima|city] is better than any I have had since.
Try the [biryani|dish], and leave room for the [baklava|dish].
The [gnocchi|dish] were light and the [minestrone|dish] was thick.
I had [porridge|dish] for breakfast and a [burrito|dish] for lunch.
Nobody touched the [quiche|dish], so we took it home with the [brownies|dish].
This stall does [satay|dish] and [rendang|dish] until it gets dark.
The [fondue|dish] is for two, and so is the [roast chicken|dish].
A bowl of [udon|dish] or a plate of [empanadas|dish] will fill you up.
His [jambalaya|dish] beats the [gumbo|dish] they serve downtown.
The [hummus|dish] here is made fresh, like the [tabbouleh|dish].
"""
