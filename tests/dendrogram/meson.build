programs = ['dendrogram', 'reference']
