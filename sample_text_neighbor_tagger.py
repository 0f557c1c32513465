"""Fixed, unlabelled text of many genres, from which a new model takes the mean and spread of its features."""

SAMPLE_TEXT = """
The council met on Tuesday to discuss whether the old bridge should be repaired or replaced.
Prices of wheat and barley fell 3.5 percent after heavy rain in Argentina, traders in Chicago said.
Charles Darwin published On the Origin of Species in 1859, more than twenty years after the Beagle came home.
I can't believe how long we waited, but the soup was hot and the waiter was kind to us.
Stir two cups of flour into the melted butter, then leave the dough to rest for an hour.
The Danube rises in the Black Forest and passes Vienna, Bratislava and Budapest on its way to the sea.
Patients who took the drug twice a day reported fewer headaches, although some complained of nausea.
Please send me the signed contract by Friday, or call the office if anything is unclear.
lol just missed the bus again, gonna be sooo late for work today!
The function returns an empty list when the file does not exist, and raises an error if it is locked.
Shares of Toyota rose in Tokyo while the Bank of England left its rate unchanged.
She opened the window, listened to the rain, and wondered why nobody had written back.
Brazil beat Italy 4-1 in the final of the World Cup, played in Mexico City in June 1970.
The tenant shall pay the rent on the first day of each month and keep the premises in good repair.
What time does the last train leave, and do I need to book a seat?
Water boils at a lower temperature on a mountain because the pressure of the air is lower there.
Jane Austen wrote Pride and Prejudice in Hampshire, where her father had been a clergyman.
This phone has a great camera but the battery barely lasts until lunch.
Officials from the World Health Organization visited three villages in northern Kenya last week.
Turn left at the second light; you will see a small yellow house behind the school.
The museum, which reopened in 2012, holds Egyptian, Greek and Roman sculpture as well as Dutch paintings.
We measured the growth of each plant over six weeks and compared the results with a simple model.
Thanks so much everyone, had the best weekend with my sister and her kids :)
The engine was designed to run on diesel, and later versions were fitted with a larger tank.
He said that they had never seen the letter and would not comment on it.
Mount Kilimanjaro (5,895 m) is the highest peak in Africa and draws thousands of climbers every year.
If the light keeps blinking, hold the button for ten seconds and try to connect again.
A young pianist from Seoul played Chopin and Debussy to a half-empty hall.
Rising rents have pushed many families out of the centre, according to a report released on Monday.
"Nobody tells me anything," the old man muttered, folding his newspaper.
Ada Lovelace described how a machine might compute Bernoulli numbers long before one was built.
Wolves, bears and lynx have slowly returned to the forests of the Carpathian Mountains.
Your order of 12 March has been shipped and should arrive within five working days.
The court ruled that the law was too vague, but two of the nine judges disagreed.
anyone know a good place for pizza near the station? not too expensive pls
In the second half the visitors pressed harder, and their captain scored with a header from close range.
Most of the island's people speak Spanish, and fishing remains their main source of income.
It is easy to start a garden and much harder to keep one alive through a dry summer.
NASA launched the Hubble Space Telescope aboard the shuttle Discovery in April 1990.
The film is slow at first, yet its last twenty minutes are as good as anything I have seen this year.
"""
