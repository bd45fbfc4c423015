programs = ['collective', 'context', 'sort']
